//! `.Values.x` in a chart's template: where it is defined, and its default.

use super::{Analysis, Hover};
use crate::model::File;
use crate::phrase::{code, shorten};
use crate::text::Span;
use crate::yaml::{Node, Place};

const PREFIX: &str = ".Values.";
const MOST_LINES: usize = 15;

impl Analysis<'_> {
    /// The span from `.Values` to the end of the step under the cursor, and what `values.yaml` has there.
    fn chart_value(&self, offset: u32) -> Option<(Span, Node<'_>)> {
        let document = self.file.stream.document_at(offset);
        let (source, at) = (document.tree.source(), offset.checked_sub(document.offset)? as usize);
        let is_name = |it: char| it.is_alphanumeric() || it == '_';
        let (before, after) = source.split_at_checked(at)?;
        let word = before.trim_end_matches(|it| is_name(it) || it == '.').len();
        let start = word + source[word..].split(|it| !is_name(it) && it != '.').next()?.find(PREFIX)?;
        let end = at.max(start + PREFIX.len());
        let end = source.len() - source[end..].trim_start_matches(is_name).len();
        let values = self.workspace.chart_values(self.file.path()).filter(|_| at >= start && !after.is_empty())?;
        let root = values.stream.documents().iter().map(|it| it.tree.root()).find(|root| root.is_map())?;
        Some((Span::from(start..end).shifted(document.offset), root.at(&source[start + PREFIX.len()..end])))
    }

    /// Whether a Secret in any of the chart's templates uses `value`, or a value inside it.
    fn feeds_secret(&self, value: Node) -> bool {
        let (Some(chart), path) = (value.tree().file().parent(), value.path_from(value.tree().root())) else {
            return false;
        };
        let uses = |file: &File| {
            let (text, name) = (file.stream.text(), format!("{PREFIX}{path}"));
            let is_whole = |rest: &str| !rest.starts_with(|it: char| it.is_alphanumeric() || it == '_');
            self.workspace.secret_spans(file).iter().any(|span| text[span.range()].split(&name).skip(1).any(is_whole))
        };
        let has_secret = |file: &File| file.objects().any(|object| object.kind() == "Secret");
        self.workspace.files().any(|file| has_secret(file) && file.path().starts_with(chart) && uses(file))
    }

    pub(super) fn chart_value_definition(&self, offset: u32) -> Option<Place> {
        Some(self.chart_value(offset)?.1.key()).filter(|key| key.is_written()).map(Node::place)
    }

    pub(super) fn chart_value_hover(&self, offset: u32) -> Option<Hover> {
        let (span, value) = self.chart_value(offset)?;
        let is_secret = self.workspace.secret_spans(self.file).iter().any(|secret| secret.overlaps(span))
            || self.feeds_secret(value);
        let markdown = match () {
            () if !value.is_written() => "`values.yaml` has no default for this.".to_owned(),
            () if is_secret => {
                "It has a default in `values.yaml`, which is not shown since it goes into a Secret.".to_owned()
            }
            () if value.is_empty() && !value.text().contains('\n') => {
                let written = &value.tree().source()[value.span().range()];
                format!("Default in `values.yaml`: {}", code(if written.is_empty() { "null" } else { written }))
            }
            () => format!("Default in `values.yaml`:\n\n```yaml\n{}```", excerpt(value)),
        };
        Some(Hover { span, markdown })
    }
}

/// An entry's first lines, moved to the left margin.
fn excerpt(value: Node) -> String {
    let (source, start) = (value.tree().source(), value.key().span().start as usize);
    let indent = start - source[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let text = &source[start..(value.span().end as usize).max(start)];
    let line = |line: &str| {
        let margin = (line.len() - line.trim_start_matches(' ').len()).min(indent);
        shorten(&line[margin..], 120).replace("```", "'''") + "\n"
    };
    text.lines().take(MOST_LINES).map(line).chain(text.lines().nth(MOST_LINES).map(|_| "…\n".to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use crate::diagnostics::testing::check_file;
    use crate::ide::testing::{ask, check_hints, check_hover, check_lenses, container};

    const CHART: &str = "#- Chart.yaml\napiVersion: v2\nname: web\nversion: 1.0.0\n#- values.yaml\nimage:\n  tag: '1.4'\npassword: hunter2\n";

    fn template(text: &str) -> String {
        format!("#- templates/web.yaml\n{text}\n{CHART}")
    }

    #[test]
    fn a_value_has_its_default_and_its_definition() {
        let text = template(&container("args: [{{ $.Values.image.t$0ag | quote }}]"));
        check_hover(&text, &["`'1.4'`"]);
        assert_eq!(ask(&text, |analysis, offset| analysis.definitions(offset))[0].span.range(), 9..12);
        check_hover(&template("{{ .Values.im$0age.tag }}"), &["image:\n  tag: '1.4'\n"]);
        check_hover(&template("{{ .Values.ab$0sent }}"), &["no default"]);
        let secret = "apiVersion: v1\nkind: Secret\nstringData:\n  password: {{ .Values.pass$0word }}";
        check_hover(&template(secret), &["not shown"]);
        let elsewhere = format!(
            "{}#- templates/secret.yaml\n{}",
            template("{{ if .Values.pass$0word }}"),
            secret.replace("$0", "")
        );
        check_hover(&elsewhere, &["not shown"]);
    }

    #[test]
    fn both_branches_are_checked_and_not_held_against_each_other() {
        check_file(&template(&container(
            "
resources:
  {{- if .Values.big }}
  requests: {memory: 4Gi}
  limits: {memory: 4096m}
#                  ^^^^^ fractional-bytes
  {{- else }}
  limits: {memory: 1GB}
#                  ^^^ invalid-quantity
  {{- end }}
livenessProbe:
  {{- if .Values.http }}
  httpGet: {port: {{ .Values.port }}}
  {{- else }}
  tcpSocket: {port: 80}
  {{- end }}",
        )));
    }

    #[test]
    fn qos_and_timing_are_those_of_the_rendering() {
        let resources = "resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}";
        let optional = |text: &str| format!("{{{{- if .Values.a }}}}\n{text}\n{{{{- end }}}}");
        check_hints(&template(&container(&format!("{resources}\n{}", optional("args: [a]")))), &["QoS: Guaranteed"]);
        check_hints(&template(&container(&optional(resources))), &["QoS: BestEffort · no requests or limits"]);
        check_hints(
            &template(&container("resources:\n  {{- toYaml .Values.resources | nindent 6 }}")),
            &["QoS: BestEffort · no requests or limits"],
        );
        let probe = "livenessProbe:\n  tcpSocket: {port: {{ .Values.port }}}";
        check_lenses(&template(&container(&optional(probe))), &["restarts 20–31 s after it stops answering"]);
        check_lenses(
            &template(&container(&format!("{probe}\n{}", optional("  periodSeconds: 5")))),
            &["restarts 20–31 s after it stops answering"],
        );
    }

    #[test]
    fn values_are_read_by_shape_but_only_in_a_chart() {
        let values = "web:\n  resources: {limits: {cpu: '', memory: 3GB}}\n";
        check_file(&format!("{CHART}{values}#{}^^^ invalid-quantity", " ".repeat(39)));
        check_file(&format!("#- values.yaml\n{values}"));
        check_hover(&format!("{CHART}resources: {{limits: {{memory: $0512M}}}}"), &["about 488Mi"]);
        check_lenses(&format!("{CHART}startupProbe: {{$0failureThreshold: 30}}"), &["290 s to start, then restarted"]);
    }

    #[test]
    fn placeholders_are_unknown_values() {
        check_file(&container("resources: {limits: {memory: ${MEMORY}, cpu: '$(CPU)'}}\nargs: [${A}, b]\n${MORE}"));
        check_file(&container("{% if debug %}\nimagePullPolicy: {{ policy }}\n{% endif %}"));
        check_file(
            "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n  a: ENC[AES256_GCM,data:x,type:str]\nsops: {version: 3.9.0, mac: 'ENC[AES256_GCM,data:y]'}",
        );
    }
}
