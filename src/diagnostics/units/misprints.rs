//! One wrong action can spoil a whole object: it prints the wrong block, or prints it in the wrong place. Each half-typed
//! action does. The object then has one finding, on that action, and none in the values that it happened to print.

use std::cell::LazyCell;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::diagnostics::validation::schema::{unknown_field, wrong_type};
use crate::diagnostics::{Diagnostic, Severity};
use crate::model::{File, Member, Problem};
use crate::phrase::code;
use crate::render::helm::{DEFAULTS_FILE, KeyPath, Outline, Usage, rules};
use crate::template::survey::ANY;
use crate::template::syntax::{Keyword, Node as TemplateNode, Term, each_node};
use crate::text::{Encoding, Span, lines};
use crate::workspace::Scope;
use crate::yaml::{Node, Place};

/// An action in one of the user's templates.
#[derive(Clone, Copy)]
struct Action<'a> {
    file: &'a File,
    span: Span,
}

pub fn is_syntax_error(problem: &Problem) -> bool {
    [rules::TEMPLATE_SYNTAX.id, rules::UNKNOWN_FUNCTION.id].contains(&problem.rule.id)
}

/// Whether the shape of a chart's object is only a guess: it is not YAML, or an action that may print whole lines of it
/// does not parse. One that stands for a single value spoils nothing else.
pub fn is_guessed(member: &Member, scope: &Scope) -> bool {
    let shapes_lines = |problem: &Problem| {
        let Some(file) = scope.workspace.file(&problem.place.file) else { return true };
        let Some(span) = file.stream.span_of(&problem.place) else { return true };
        let source = &file.template().source;
        let line = &source[lines::around(source, span.start as usize)];
        line.trim_start().starts_with("{{") || line.contains("{{-") || line.contains("-}}")
    };
    let mut problems = member.files().flat_map(|path| scope.unit.problems_in(path));
    member.history().chart.as_ref().is_some_and(|it| !it.is_from_crds)
        && (!member.object.tree().errors().is_empty() || problems.any(|it| is_syntax_error(it) && shapes_lines(it)))
}

/// Leaves one finding on each line of a template where an action fails, or has a misspelt value that causes a finding.
pub fn drop_consequences(found: &mut Vec<Arc<Diagnostic>>, file: &File) {
    let line = |it: &Diagnostic| Some(file.stream.position(file.stream.span_of(&it.place)?.start, Encoding::Utf8).line);
    let failures = [&rules::TEMPLATE_FAILS, &rules::NIL_POINTER, &rules::WRONG_DOT, &rules::UNKNOWN_TEMPLATE];
    let is_failure = |it: &Diagnostic| failures.iter().any(|rule| rule.id == it.rule.id);
    let failed: Vec<_> = found.iter().filter(|it| is_failure(it)).map(|it| line(it)).collect();
    found.retain(|it| !is_about_shape(it) || !failed.contains(&line(it)));

    let is_about_output = |it: &Diagnostic| it.node.is_some() || it.rule.id == rules::INVALID_OUTPUT.id;
    let typos: Vec<_> = found.iter().filter(|it| it.rule.id == rules::MISSPELT_VALUE.id).cloned().collect();
    for typo in typos {
        let is_its_error =
            |it: &Diagnostic| it.severity > Severity::Info && is_about_output(it) && line(it) == line(&typo);
        if let Some(error) = found.iter_mut().find(|it| is_its_error(it)).map(Arc::make_mut) {
            error.message += " ";
            error.message.append(&typo.message);
            error.fixes.clone_from(&typo.fixes);
            found.retain(|it| !Arc::ptr_eq(it, &typo));
        }
    }
}

/// Whether [`blame_action`] made it.
pub fn is_on_action(diagnostic: &Diagnostic) -> bool {
    is_about_shape(diagnostic) && diagnostic.node.is_none()
}

fn is_about_shape(diagnostic: &Diagnostic) -> bool {
    [unknown_field::RULE.id, wrong_type::RULE.id].contains(&diagnostic.rule.id)
}

/// The one finding that stands for all the `diagnostics` of a chart's object, if an action is to blame for its shape.
pub fn blame_action(diagnostics: &[Arc<Diagnostic>], member: &Member, scope: &Scope) -> Option<Diagnostic> {
    let (chart, reader) = (&member.history().chart.as_ref()?.chart, scope.workspace.reader());
    let mut misfits: Vec<(Node, &Diagnostic)> = Vec::new();
    for diagnostic in diagnostics.iter().filter(|it| is_about_shape(it)) {
        misfits.extend(diagnostic.node_in(member.object.tree()).map(|node| (node.value(), &**diagnostic)));
    }
    misfits.sort_by_key(|(node, _)| node.id().index());

    let survey = LazyCell::new(|| Outline::load(reader, chart).map(|outline| (outline.usage(reader), outline)));
    let is_setting = |value: &Node| survey.as_ref().is_some_and(|(usage, outline)| is_setting(*value, outline, usage));
    for &(node, diagnostic) in &misfits {
        let neighbours = misfits.iter().map(|it| it.0).filter(|it| it.parent() == node.parent());
        let group = match node.parent() {
            _ if node.entries().map(|(_, value)| value).filter(is_setting).nth(1).is_some() => Some(node),
            Some(holder) if is_setting(&node) && neighbours.filter(is_setting).nth(1).is_some() => Some(holder),
            _ => None,
        };
        let context = [Some(node), node.parent()].into_iter().flatten().find(|it| is_context(*it));
        let blamed = match group {
            _ if context.is_some() => context.and_then(|it| whole_context(it, scope)),
            Some(group) => group.entries().map(|it| it.1).find(is_setting).and_then(|it| wrong_block(it, scope)),
            None if diagnostic.rule.id == unknown_field::RULE.id => {
                glued(node, scope).or_else(|| too_far_left(node, scope))
            }
            None => None,
        };
        if let Some((action, message)) = blamed {
            let mut blamed = Diagnostic::new(diagnostic.rule, action.place(), message);
            (blamed.severity, blamed.field) = (diagnostic.severity, diagnostic.field.clone());
            return Some(blamed);
        }
    }
    None
}

/// Whether a rendered entry is a copy of a default that templates also read by its name. Then the chart needs that key
/// as it is, and a block with several such keys is a group of settings, not a part of an object.
fn is_setting(value: Node, outline: &Outline, usage: &Usage) -> bool {
    let key = value.key().origin();
    let file = key.tree().file();
    if !file.ends_with(DEFAULTS_FILE) || !key.is_key() {
        return false;
    }
    let Some(folder) = file.parent() else { return false };
    let steps = std::iter::once(key.value()).chain(key.ancestors()).filter(|it| it.parent().is_some());
    let mut path: KeyPath = steps.map(|it| SmolStr::new(if it.key().is_written() { it.name() } else { ANY })).collect();
    path.reverse();
    usage.all_at(&[outline.prefix_of(folder), path].concat()).iter().any(|it| !it.sites.is_empty())
}

/// Whether a rendered map is what a template's dot starts as.
fn is_context(map: Node) -> bool {
    ["Values", "Release", "Chart"].iter().all(|key| map.get(key).is_written())
}

fn whole_context<'a>(map: Node, scope: &Scope<'a>) -> Option<(Action<'a>, String)> {
    let action =
        map.descendants().filter(|it| it.is_scalar()).find_map(|it| printers(it, scope).pop())?.source_of_dot();
    Some((action, "This prints the whole dot, with `.Values`, `.Release` and `.Chart`. Name one value.".to_owned()))
}

/// For one of the settings in a group that is printed whole.
fn wrong_block<'a>(setting: Node, scope: &Scope<'a>) -> Option<(Action<'a>, String)> {
    let action = printers(setting.key(), scope).last()?.source_of_dot();
    let (written, holder) = (setting.key().origin().parent()?, setting.parent()?);
    let block = match written.parent() {
        Some(_) => code(&written.path_from(written.tree().root())),
        None => "`.Values`".to_owned(),
    };
    let target = match std::iter::once(holder).chain(holder.ancestors()).find(|it| it.key().is_written()) {
        Some(field) => code(field.name()),
        None => "the top of the object".to_owned(),
    };
    let example = code(setting.name());
    Some((action, format!("This prints all of {block} into {target}, which cannot take keys such as {example}.")))
}

fn glued<'a>(value: Node, scope: &Scope<'a>) -> Option<(Action<'a>, String)> {
    let (key, _) = value.name().split_once(':')?;
    let follows_key = |it: &Action| it.before().trim_end().ends_with(&format!("{key}:"));
    let action = printers(value.key(), scope).into_iter().find(follows_key)?;
    Some((action, format!("This prints right after the colon of {}, so both make one key. Add `nindent`.", code(key))))
}

/// The first key that an action prints belongs under the key above it, which is left empty.
fn too_far_left<'a>(value: Node, scope: &Scope<'a>) -> Option<(Action<'a>, String)> {
    let earlier = scope.object.root().descendants().take_while(|it| *it != value).last()?;
    if !earlier.is_absent() {
        return None;
    }
    scope.schema_at(earlier)?.get(value.name())?;
    let follows_key =
        |it: &Action| it.before().contains(&format!("{}:", earlier.name())) && it.text().contains("indent");
    let action = printers(value.key(), scope).into_iter().find(follows_key)?;
    let (key, holder) = (code(value.name()), code(earlier.name()));
    Some((action, format!("This prints {key} too far to the left, so it is not under {holder}. Indent it further.")))
}

/// The actions that printed a node, from the last to the first.
fn printers<'a>(node: Node, scope: &Scope<'a>) -> Vec<Action<'a>> {
    let action = |origin: Node| {
        let place = origin.place();
        let file = scope.workspace.file(&place.file).filter(|it| scope.workspace.is_chart_template(it.path()))?;
        let start = file.stream.span_of(&place)?.start;
        Some(Action { file, span: file.template().action_at(start + 2).filter(|it| it.start == start)? })
    };
    node.origins().filter_map(action).collect()
}

impl Action<'_> {
    fn place(self) -> Place {
        let document = self.file.stream.document_at(self.span.start);
        let end = (self.span.end - document.offset).min(document.tree.source().len() as u32);
        document.tree.place(Span::new(self.span.start - document.offset, end))
    }

    fn text(&self) -> &str {
        &self.file.template().source[self.span.range()]
    }

    fn before(&self) -> &str {
        &self.file.template().source[..self.span.start as usize]
    }

    /// For an action that prints the dot, the `with` or `range` that sets it. Any other stands for itself.
    fn source_of_dot(self) -> Self {
        let (mut prints_dot, mut head) = (false, None);
        for body in self.file.template().bodies() {
            each_node(body, &mut |node| match node {
                TemplateNode::Action(action) if action.span == self.span => {
                    let operands = action.pipeline.commands.iter().take(1).flat_map(|it| &it.operands);
                    prints_dot = operands.last().is_some_and(|it| matches!(it.term, Term::Dot) && !it.has_fields());
                }
                TemplateNode::Control(control) => {
                    for branch in control.branches.iter().filter(|it| it.extent.touches(self.span.start)) {
                        if matches!(branch.keyword, Keyword::With | Keyword::Range) {
                            head = Some(branch.head.span);
                        }
                    }
                }
                _ => {}
            });
        }
        match head {
            Some(span) if prints_dot => Self { span, ..self },
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::diagnostics::testing::workspace;
    use crate::diagnostics::{Severity, check};
    use crate::model::Settings;
    use crate::text::Encoding;

    const CHART: &str = r#"#- Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
#- values.yaml
replicas: 1
server:
  image: web:1
  tty: true
  resources:
    limits: {cpu: 1, memory: 1Gi}
  probe:
    tcpSocket: {port: 80}
#- templates/_helpers.tpl
{{ define "labels" }}app: web
tier: front{{ end }}
#- templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "labels" . | nindent 8 }}
    spec:
      containers:
        - name: web
          resources:
            {{- toYaml .Values.server.resources | nindent 12 }}
          {{- with .Values.server.probe }}
          readinessProbe:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          image: {{ .Values.server.image }}
          tty: {{ .Values.server.tty }}
"#;

    /// The errors and warnings, each with its file and the text of its line.
    fn problems(chart: &str) -> Vec<(String, String)> {
        let (workspace, files) = workspace(chart, Settings::default());
        let mut all = Vec::new();
        for file in &files {
            for finding in check(&workspace, file).iter().filter(|it| it.diagnostic.severity > Severity::Info) {
                let number = file.stream.position(finding.span.start, Encoding::Utf8).line as usize;
                let line = file.stream.text().lines().nth(number).unwrap().trim().to_owned();
                all.push((line, finding.diagnostic.message.unchecked()));
            }
        }
        all
    }

    #[test]
    fn a_half_typed_action_costs_one_problem_on_its_line() {
        let actions = [
            "toYaml .Values.server.resources | nindent 12",
            "with .Values.server.probe",
            "include \"labels\" . | nindent 8",
        ];
        for action in actions {
            let with = |text: &str| problems(&CHART.replace(&format!("{{{{- {action} }}}}"), text));
            // Before the first key is typed, nothing may read the value yet.
            let before = with("");
            for typed in (0..action.len()).map(|cut| &action[..cut]) {
                for half in [format!("{{{{- {typed}}}}}"), format!("{{{{- {typed}")] {
                    let mut found = with(&half);
                    found.retain(|it| !before.contains(it));
                    assert!(found.len() <= 1 && found.iter().all(|it| it.0 == half.trim()), "{half}: {found:#?}");
                }
            }
        }
    }

    #[test]
    fn the_action_is_told_what_it_does_wrong() {
        let typed = [
            "toYaml .Values | nindent 12",
            "toYaml .Values.server | nindent 12",
            "toYaml .Values.server.resources | nindent 10",
            "toYaml .Values.server.resources",
        ];
        let chart = |action: &str| CHART.replace("toYaml .Values.server.resources | nindent 12", action);
        let found = typed.iter().flat_map(|it| problems(&chart(it)));
        expect![[r#"
            {{- toYaml .Values | nindent 12 }}
              This prints all of `.Values` into `resources`, which cannot take keys such as `replicas`.
            {{- toYaml .Values.server | nindent 12 }}
              This prints all of `server` into `resources`, which cannot take keys such as `image`.
            {{- toYaml .Values.server.resources | nindent 10 }}
              This prints `limits` too far to the left, so it is not under `resources`. Indent it further.
            {{- toYaml .Values.server.resources }}
              What this renders to is not YAML, so Helm stops. It prints right after the colon of the key above. Add `nindent`.
        "#]].assert_eq(&found.map(|(line, message)| format!("{line}\n  {message}\n")).collect::<String>());
    }

    #[test]
    fn values_that_make_no_object_are_the_fault_of_the_action() {
        for (place, action) in [
            ("  name: web\nspec", "  annotations: {{ toJson .Values }}"),
            ("apiVersion: apps", "{{ toYaml .Values.server }}\n---"),
        ] {
            let found = problems(&CHART.replace(place, &format!("{action}\n{place}")));
            assert_eq!(Vec::from_iter(found.iter().map(|it| &it.0)), [action.lines().next().unwrap().trim()]);
        }
    }

    #[test]
    fn a_mistake_in_the_values_stays_there() {
        let found = problems(&CHART.replace("limits: {cpu: 1, memory: 1Gi}", "cpu: 1\n    memory: 1Gi"));
        assert_eq!(Vec::from_iter(found.iter().map(|it| &it.0)), ["cpu: 1", "memory: 1Gi"]);
    }
}
