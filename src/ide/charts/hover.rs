//! Hover in a chart: what an action renders to, and what a value, a function or a definition is.

use smol_str::SmolStr;

use super::wording::{self, show_masked, show_value};
use crate::describe::markdown;
use crate::ide::environments::ByEnvironment;
use crate::ide::{Analysis, Hover};
use crate::message::{Message, Origins};
use crate::phrase::{self, code};
use crate::render::helm::Outline;
use crate::template::syntax::{Action, Keyword, Node, Term, each_node};
use crate::template::{NO_VALUE, Template, Value};
use crate::text::Span;

const MOST_RESULTS: usize = 3;
/// A hover renders the chart once for each environment that it tells of.
const MOST_RENDERED: usize = 8;
const LONGEST_COMMENT: usize = 600;

/// The action at `span`, and its keyword if it is the head of a branch.
pub(super) fn action_at(template: &Template, span: Span) -> Option<(&Action, Option<Keyword>)> {
    let mut found = None;
    for body in template.bodies() {
        each_node(body, &mut |node| match node {
            Node::Action(action) | Node::Call(_, action) if action.span == span => found = Some((action, None)),
            Node::Control(control) => {
                found = control
                    .branches
                    .iter()
                    .find(|it| it.head.span == span)
                    .map(|it| (&it.head, Some(it.keyword)))
                    .or(found);
            }
            _ => {}
        });
    }
    found
}

impl Analysis<'_> {
    /// For an action in a template. `figures` gives what is said of the nodes that a stretch of text makes.
    pub(in crate::ide) fn action_hover(&self, offset: u32, figures: impl Fn(Span) -> Vec<String>) -> Option<Hover> {
        let span =
            self.workspace.is_chart_template(self.file.path()).then(|| self.file.template().action_at(offset))??;
        let (outline, number) = self.template_outline()?;
        let (action, keyword) = action_at(self.file.template(), span)?;
        let mut sections = Vec::from_iter(self.result(action, keyword));
        sections.extend(figures(span));
        if let Some((path, _)) = Outline::read_at(&outline.usage(self.workspace.reader()), number, offset)
            .first()
            .filter(|it| !it.0.is_empty())
        {
            sections.push(self.about_value(&outline, path, true));
        }
        if let Some(name) = super::navigation::name_at(self.file.template(), offset) {
            let own = outline.templates.iter().rev().find_map(|(file, _)| {
                let found = file.template().definitions.iter().find(|it| it.name.text == name.text)?;
                Some(wording::comment_before(&file.template().source, found.extent.start))
            });
            sections.extend(own.map(|it| markdown::prose(&it, LONGEST_COMMENT)));
        }
        action.pipeline.each_command(&mut |command| {
            let operand = &command.operands[0];
            if let (Term::Function(function), true) = (&operand.term, operand.span.touches(offset)) {
                let name = &self.file.template().source[operand.span.range()];
                sections.push(format!("`{}`: {}", function.usage(name), function.summary()));
            }
        });
        sections.retain(|it| !it.is_empty());
        let mut origins = Origins::default();
        origins.add_file(self.file.path());
        (!sections.is_empty()).then(|| Hover { span, markdown: Message::new(sections.join("\n\n---\n\n"), origins) })
    }

    fn result(&self, action: &Action, keyword: Option<Keyword>) -> Option<String> {
        if action.pipeline.commands.is_empty() {
            return None;
        }
        let release = self.workspace.reader().shown_release(self.file)?;
        let secrets = self.secrets();
        let document = self.file.stream.document_at(action.span.start);
        if secrets.is_printed_by(
            &document.tree.place(Span::new(action.span.start - document.offset, action.span.end - document.offset)),
        ) {
            return Some("What it renders to is not shown, since it goes into a Secret.".to_owned());
        }

        let show = |value: &Value, is_secret: &dyn Fn(_) -> _| match (keyword, value.truth()) {
            (_, None) if value.is_unknown() => "Its value is not known.".to_owned(),
            (Some(Keyword::If), Some(holds)) => format!("It is {holds}."),
            (Some(_), Some(false)) => "It is empty, so the branch is left out.".to_owned(),
            (None, _) if action.pipeline.variables.is_empty() => {
                wording::after("Renders to", &show_masked(value, is_secret).replace(NO_VALUE, ""))
            }
            _ => wording::after("Its value is", &show_masked(value, is_secret)),
        };
        let mut results =
            release.watch(self.workspace.reader(), (self.file.path(), action.span), |it| secrets.is_in_value(it), show);
        let mut seen = rustc_hash::FxHashSet::default();
        results.retain(|it| seen.insert(it.clone()));
        let values = markdown::text(&self.shown_name());
        let elsewhere = self.results_by_environment(action, keyword);
        if results.is_empty() {
            results.push(format!("It does not run with {values}."));
            results.extend(elsewhere);
            return Some(results.join("\n\n"));
        }
        let more = results.len().checked_sub(MOST_RESULTS).filter(|it| *it > 0);
        results.truncate(MOST_RESULTS);
        results.extend(more.map(|it| format!("It has {}.", phrase::count(it, "other result"))));
        if self.has_choices() {
            results.push(format!("With {values}."));
        }
        results.extend(elsewhere);
        Some(results.join("\n\n"))
    }

    /// What the shown release makes of an action in each environment, if they differ.
    fn results_by_environment(&self, action: &Action, keyword: Option<Keyword>) -> Option<String> {
        let (reader, secrets) = (self.workspace.reader(), self.secrets());
        let counterparts = reader.counterparts(self.file);
        if counterparts.len() < 2 {
            return None;
        }
        let show = |value: &Value, is_secret: &dyn Fn(_) -> _| match (keyword, value.truth()) {
            (_, None) if value.is_unknown() => "not known".to_owned(),
            (Some(Keyword::If), Some(holds)) => holds.to_string(),
            _ => code(show_masked(value, is_secret).replace(NO_VALUE, "").trim()),
        };
        let mut table = ByEnvironment::default();
        table.left_out = counterparts.len().saturating_sub(MOST_RENDERED);
        for (environment, release) in counterparts.into_iter().take(MOST_RENDERED) {
            let mut results =
                release.watch(reader, (self.file.path(), action.span), |it| secrets.is_in_value(it), show);
            results.dedup();
            let result = if results.is_empty() { "does not run".to_owned() } else { phrase::list(results, "and") };
            table.add(environment, result);
        }
        table.markdown(reader.chosen_environment(), "release")
    }

    /// For a key among the values for a chart.
    pub(in crate::ide) fn values_key_hover(&self, offset: u32) -> Option<String> {
        let (outline, path, _) = self.values_key_at(offset)?;
        let is_own = outline.declaration(&path).is_some_and(|it| it.tree().file() == self.file.path());
        let usage = outline.usage(self.workspace.reader());
        let mut readers: Vec<_> =
            usage.all_at(&path).iter().flat_map(|it| &it.sites).map(|it| outline.place(*it).file).collect();
        readers.sort();
        readers.dedup();
        let names = readers.iter().map(|it| code(&it.file_name().unwrap_or_default().to_string_lossy()));
        let read = (!readers.is_empty()).then(|| format!("Read in {}.", phrase::list(names, "and")));
        let about = (!is_own).then(|| self.about_value(&outline, &path, false)).filter(|it| !it.is_empty());
        Some(Vec::from_iter(about.into_iter().chain(read)).join("\n\n")).filter(|it| !it.is_empty())
    }

    /// Its description and its default. `notes_lack` has it say so if there is no default.
    pub(in crate::ide) fn about_value(&self, outline: &Outline, path: &[SmolStr], notes_lack: bool) -> String {
        let declared = if outline.declaration(path).is_some() { outline.default(path) } else { None };
        let default = match declared {
            None if notes_lack && !path.iter().any(|it| it == "*") => {
                "`values.yaml` has no default for this.".to_owned()
            }
            None => String::new(),
            Some(value) if value.is_nil() || (value.is_str() && value.str().is_empty()) => {
                "Its default in `values.yaml` is empty.".to_owned()
            }
            Some(value) => {
                let secrets = self.secrets();
                let place = |source| outline.node_of(source).map(|it| it.place());
                if !value.is_collection() && place(value.origin.source).is_some_and(|it| secrets.includes(&it)) {
                    "It has a default in `values.yaml`, which is not shown since it goes into a Secret.".to_owned()
                } else {
                    wording::after("Its default in `values.yaml` is", &show_value(&value, &place, &secrets))
                }
            }
        };
        let description = markdown::prose(&description(outline, path), LONGEST_COMMENT);
        Vec::from_iter([description, default].into_iter().filter(|it| !it.is_empty())).join("\n\n")
    }
}

/// What the chart's comments, or else its schema, say of a value.
pub(in crate::ide) fn description(outline: &Outline, path: &[SmolStr]) -> String {
    let comment = outline.declaration(path).map(wording::comment_above).filter(|it| !it.is_empty());
    comment.or_else(|| Some(outline.schema_at(path)?["description"].as_str()?.to_owned())).unwrap_or_default()
}
