//! Moves a literal out of a template, into a new key of the chart's `values.yaml`.
//!
//! The action that takes its place prints the same, so the edit is right also in a branch that no release runs.

use std::path::Path;
use std::sync::Arc;

use crate::compare::proof::Proof;
use crate::diagnostics::Fix;
use crate::ide::{Action, Analysis};
use crate::message::Origins;
use crate::model::File;
use crate::phrase::code;
use crate::render::helm::Outline;
use crate::template::lex::{Kind as TokenKind, lex, unquote};
use crate::template::survey::{Bindings, Meaning};
use crate::text::{Span, lines};
use crate::yaml::{self, Change, Kind, Node, Place, Style};

/// From this number on, a template prints an exponent.
const LEAST_WITH_EXPONENT: u64 = 1_000_000;

/// A literal in a template, and how it is written once it is a value.
struct Extraction {
    span: Span,
    /// What follows the colon in `values.yaml`.
    value: String,
    /// What stands before and after the path of the value, in place of the literal.
    around: (String, String),
}

impl Analysis<'_> {
    pub fn extract_value(&self, range: Span) -> Option<Action> {
        let reader = self.workspace.reader();
        let (defaults, (outline, number)) = (reader.chart_values(self.file.path())?, self.template_outline()?);
        let (template, document) = (self.file.template(), self.file.stream.document_at(range.start));
        let node = document.tree.node_at(range.start - document.offset);
        let extraction = match (template.action_at(range.start), node) {
            _ if !template.errors.is_empty() => return None,
            (Some(action), _) => string_in_action(&template.source, action, range)?,
            (None, Some(node)) if range.is_empty() || node.span().shifted(document.offset) == range => {
                let own = of_node(node)?;
                Extraction { span: own.span.shifted(document.offset), ..own }
            }
            (None, _) => of_selection(&template.source, range)?,
        };
        let Extraction { span, value, around } = extraction;
        let has_action = template.actions.iter().any(|it| span.start < it.end && it.start < span.end);
        if has_action && template.action_at(range.start).is_none() {
            return None;
        }

        let root = root_in(&outline.bindings(number, range.start), outline.templates[number as usize].1)?;
        let name = self.free_name(&outline, defaults, node)?;
        let changes = [
            Change { place: place_in(self.file, span), text: format!("{}{root}.Values.{name}{}", around.0, around.1) },
            new_default(defaults, &name, &value)?,
        ];
        let fix = Fix::new(format!("Extract into the value {}", code(&name)), changes)?;
        let action = self.action(&fix.offered(&Origins::at(place_in(self.file, span)), &self.secrets())?, None)?;
        let chart: Arc<Path> = reader.shown_release(self.file)?.chart.clone();
        self.rendered_change(&Proof::new(self.workspace, &action.edits), &[chart]).is_none().then_some(action)
    }

    /// A name from the keys around the literal, which the chart neither has nor reads.
    fn free_name(&self, outline: &Outline, defaults: &File, node: Option<Node>) -> Option<String> {
        let prefix = outline.prefix_of(defaults.path().parent()?);
        let usage = outline.usage(self.workspace.reader());
        let is_free = |name: &str| {
            let path = [&prefix[..], &[name.into()]].concat();
            outline.default(&path).is_none()
                && usage.all_at(&prefix).iter().all(|it| !it.below.contains_key(name))
                && name.starts_with(char::is_alphabetic)
                && yaml::resolve(name) == Kind::Str
                && name != "global"
        };
        let mut words = Vec::new();
        for step in node.into_iter().flat_map(|it| std::iter::once(it.value()).chain(it.ancestors())) {
            // A variable's value is known by the variable's name.
            let beside = if step.name() == "value" { step.parent().and_then(|it| it.get("name").str()) } else { None };
            let word = beside.or(step.key().str()).unwrap_or_default();
            words.extend(word.rsplit('/').next().filter(|it| !it.is_empty()));
        }
        words.push("text");
        let longer = (1..=words.len()).map(|count| camel_case(words[..count].iter().rev().copied()));
        longer.chain((2..100).map(|number| format!("text{number}"))).find(|name| is_free(name))
    }
}

/// `logLevel` for `LOG_LEVEL`, and `portsName` for `ports` and `name`.
fn camel_case<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut joined = String::new();
    for word in names.flat_map(|it| it.split(|it: char| !it.is_ascii_alphanumeric())).filter(|it| !it.is_empty()) {
        let word = if word.contains(char::is_lowercase) { word.to_owned() } else { word.to_lowercase() };
        let first = if joined.is_empty() { word[..1].to_lowercase() } else { word[..1].to_uppercase() };
        joined += &(first + &word[1..]);
    }
    joined
}

/// How the root of the chart with this number is written here: as nothing before `.Values`, as `$`, or as a key.
fn root_in(bindings: &Bindings, chart: u32) -> Option<String> {
    let is_root = |meaning: &Meaning| {
        meaning.paths().next().is_some() && meaning.paths().all(|it| it.root == chart && it.steps.is_empty())
    };
    let holders =
        || std::iter::once(("", &bindings.dot)).chain(bindings.variables.iter().map(|it| (it.0.as_str(), &it.1)));
    if let Some((name, _)) = holders().find(|it| is_root(it.1)) {
        return Some(name.to_owned());
    }
    holders().find_map(|(name, meaning)| {
        let key =
            meaning.made_keys().find(|key| key.chars().all(char::is_alphanumeric) && is_root(&meaning.get(key)))?;
        Some(format!("{name}.{key}"))
    })
}

fn quoted(text: &str) -> String {
    format!(" {}", serde_json::Value::from(text))
}

fn printed(filter: &str) -> (String, String) {
    ("{{ ".to_owned(), format!("{filter} }}}}"))
}

fn of_selection(source: &str, span: Span) -> Option<Extraction> {
    let text = source.get(span.range()).filter(|it| !it.trim().is_empty() && !it.contains(['\n', '\r']))?;
    Some(Extraction { span, value: quoted(text), around: printed("") })
}

fn string_in_action(source: &str, action: Span, range: Span) -> Option<Extraction> {
    let text = &source[action.range()];
    let (_, tokens) = lex(text);
    let at =
        tokens.iter().position(|it| it.kind == TokenKind::Str && it.span.shifted(action.start).touches(range.start))?;
    let before = at.checked_sub(1).map_or("", |it| &text[tokens[it].span.range()]);
    if ["include", "template", "define", "block", "printf"].contains(&before) {
        return None;
    }
    let value = quoted(&unquote(&text[tokens[at].span.range()])?);
    Some(Extraction { span: tokens[at].span.shifted(action.start), value, around: Default::default() })
}

/// Takes a value, or its key.
fn of_node(node: Node) -> Option<Extraction> {
    let (value, source) = (node.value(), node.tree().source());
    let (span, text) = (value.span(), &source[value.span().range()]);
    let says_what_it_is = ["apiVersion", "kind"].contains(&value.name()) && value.ancestors().count() == 1;
    if !value.is_certain() || value.is_absent() || says_what_it_is || value.descendants().any(Node::is_aliased) {
        return None;
    }
    if value.is_map() || value.is_seq() {
        return if node.is_key() { of_block(value) } else { None };
    }
    let filter = match (value.style(), text.parse::<i64>()) {
        _ if text.contains(['\n', '\r']) => return None,
        (Style::SingleQuoted, _) if !value.text().contains('\'') => " | squote",
        (Style::SingleQuoted | Style::DoubleQuoted, _) => " | quote",
        (Style::Plain, Ok(number)) if number.to_string() == text && number.unsigned_abs() < LEAST_WITH_EXPONENT => "",
        (Style::Plain, Ok(number)) if number.to_string() == text && i32::try_from(number).is_ok() => " | int",
        (Style::Plain, _) if value.kind() == Kind::Str || ["true", "false"].contains(&text) => "",
        // Helm would read `0644` or `1.10` as a number, and print that in another way.
        (Style::Plain, _) => return of_selection(source, span),
        _ => return None,
    };
    Some(Extraction { span, value: format!(" {text}"), around: printed(filter) })
}

fn of_block(value: Node) -> Option<Extraction> {
    let (source, key) = (value.tree().source(), value.key().span());
    let width = lines::column(source, key.start as usize) + 2;
    // A comment on its last line goes with it.
    let span = Span::from(key.end as usize + 1..lines::end(source, value.span().end as usize));
    if value.parent()?.style() != Style::Block || !source[key.end as usize..].starts_with(':') {
        return None;
    }
    let margin = if value.style() == Style::Block { lines::column(source, value.span().start as usize) } else { width };
    let mut own = source[span.range()].lines();
    let mut text = own.next()?.to_owned();
    for line in own {
        text += format!("\n  {}", &line[lines::indent(line).min(margin)..]).trim_end_matches(' ');
    }
    let before = format!("{}{}{{{{- toYaml ", value.tree().newline(), " ".repeat(width));
    Some(Extraction { span, value: text, around: (before, format!(" | nindent {width} }}}}")) })
}

fn place_in(file: &File, span: Span) -> Place {
    let document = file.stream.document_at(span.start);
    document.tree.place(Span::new(span.start - document.offset, span.end - document.offset))
}

/// Adds a key at the end of the defaults, after the comments that belong to the last one.
fn new_default(defaults: &File, name: &str, value: &str) -> Option<Change> {
    let documents = defaults.stream.documents();
    let tree = &documents.iter().find(|it| it.tree.root().is_set()).unwrap_or(&documents[0]).tree;
    let (root, source) = (tree.root(), tree.source());
    if root.is_map() && root.style() != Style::Block {
        let text = format!("{name}:{value}");
        return root.is_empty().then(|| Change { place: root.place(), text });
    }
    let gap = match source.trim_start_matches(lines::BOM) {
        "" => "",
        text if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    let text = format!("{gap}{name}:{value}\n").replace('\n', tree.newline());
    Some(Change { place: tree.place(Span::at(source.len() as u32)), text })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::ide::testing::{ask, changed_lines};
    use crate::text::Span;

    const CHART: &str = r#"#- Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- values.yaml
ports: [80]
path: taken
#- templates/_helpers.tpl
{{- define "name" }}{{ .root.Release.Name }}-{{ "front" }}{{ end }}
#- templates/web.yaml
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "name" (dict "root" .) }}
spec:
  activeDeadlineSeconds: 2000000
  volumes: [{name: a, secret: {secretName: a, defaultMode: 0644}}]
  containers:
    - name: web
      image: web:1.4
      env:
        - name: LOG_LEVEL
          value: "info"
      readinessProbe:
        httpGet: {path: /ready, port: 80}
      resources:
        limits:
          memory: 1Gi # enough
      ports:
        {{- range .Values.ports }}
        - containerPort: {{ . }}
          protocol: TCP
        {{- end }}
#- templates/secret.yaml
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData:
  password: hunter2
"#;

    /// The cursor is at the end of `before`, and the next `length` bytes are selected.
    fn extracted(before: &str, length: u32) -> String {
        ask(&CHART.replacen(before, &format!("{before}$0"), 1), |analysis, offset| {
            match analysis.extract_value(Span::new(offset, offset + length)) {
                Some(action) => changed_lines(analysis.workspace, &action.edits),
                None => format!("nothing at {before}\n"),
            }
        })
    }

    #[test]
    fn a_literal_becomes_a_value() {
        let cursors = ["\"in", "protocol: T", "/rea", "Seconds: 2", "Mode: 0", "resou", "\"fro"];
        let all = cursors.map(|before| extracted(before, 0)).join("\n") + "\n" + &extracted("image: web:", 3);
        expect![[r#"
            templates/web.yaml:           value: {{ .Values.logLevel | quote }}
            values.yaml: logLevel: "info"

            templates/web.yaml:           protocol: {{ $.Values.protocol }}
            values.yaml: protocol: TCP

            templates/web.yaml:         httpGet: {path: {{ .Values.httpGetPath }}, port: 80}
            values.yaml: httpGetPath: /ready

            templates/web.yaml:   activeDeadlineSeconds: {{ .Values.activeDeadlineSeconds | int }}
            values.yaml: activeDeadlineSeconds: 2000000

            templates/web.yaml:   volumes: [{name: a, secret: {secretName: a, defaultMode: {{ .Values.defaultMode }}}}]
            values.yaml: defaultMode: "0644"

            templates/web.yaml:         {{- toYaml .Values.resources | nindent 8 }}
            values.yaml: resources:
            values.yaml:   limits:
            values.yaml:     memory: 1Gi # enough

            templates/_helpers.tpl: {{- define "name" }}{{ .root.Release.Name }}-{{ .root.Values.text }}{{ end }}
            values.yaml: text: "front"

            templates/web.yaml:       image: web:{{ .Values.image }}
            values.yaml: image: "1.4"
        "#]]
        .assert_eq(&all);
    }

    #[test]
    fn what_is_no_literal_or_is_secret_stays() {
        for before in ["kind: P", "include \"na", "  contai", "hun"] {
            assert_eq!(extracted(before, 0), format!("nothing at {before}\n"));
        }
    }
}
