//! From a template's output to documents, and what is wrong with it as YAML.

use std::ops::Range;
use std::sync::Arc;

use super::trace::{Output, Sources};
use super::{invalid_output, pitfalls};
use crate::kube::Object;
use crate::model::Problem;
use crate::model::rule::BuildRule;
use crate::model::rule::DUPLICATE_KEY;
use crate::model::rule::LIMIT_EXCEEDED;
use crate::phrase::code;
use crate::render::helm::rules;
use crate::template::{Doubt, Mark, Site, Source, Value};
use crate::text::{Span, lines};
use crate::yaml::{Gap, Kind, Node, Place, Tree, UNKNOWN};

const MOST_RELATED: usize = 8;

/// The documents in the output of a template, but for empty ones. `visit` sees each that is complete and valid YAML.
///
/// With `keeps_end`, the last one keeps the white space at its end, as in Helm 4.2. A block scalar there takes it in.
pub fn read(
    sources: Sources,
    template: u32,
    text: &Value,
    keeps_end: bool,
    problems: &mut Vec<Problem>,
    mut visit: impl FnMut(Output, &Tree),
) -> Vec<Arc<Tree>> {
    read_with(sources, template, text, keeps_end, problems, |output, tree, problems| {
        visit(output, tree);
        if let Some((node, mut problem)) = not_an_object(tree) {
            // Values that hold whole objects are a list of them, or show by their keys what they are.
            let is_meant_as_object = node.origin().position().is_some()
                || ["apiVersion", "kind", "metadata"].iter().any(|key| node.get(key).is_written());
            if let Some(action) = makers(sources, output, Span::new(node.span().start, node.span().start + 1)).0.first()
                && node == tree.root()
                && !is_meant_as_object
            {
                problem.place = action.clone();
            }
            let kept = invalid_output::keep(sources, output, tree.source(), node.span().start);
            problems.push(Problem { output: Some(kept), ..problem });
        }
        repeated_keys(sources, output, tree, problems);
        pitfalls::exponents(sources, output, tree, problems);
        pitfalls::versions_in_selectors(tree, problems);
    })
}

/// [`read`] for documents of any kind. `check` is called for each one that is complete and valid YAML.
pub fn read_with(
    sources: Sources,
    template: u32,
    text: &Value,
    keeps_end: bool,
    problems: &mut Vec<Problem>,
    mut check: impl FnMut(Output, &Arc<Tree>, &mut Vec<Problem>),
) -> Vec<Arc<Tree>> {
    let (file, mut trees) = (sources.templates[template as usize].path(), Vec::new());
    for mut range in split(text.str()) {
        if keeps_end && text.str()[range.end..].trim_start().is_empty() {
            range.end = text.str().len();
        }
        let output = Output { text, offset: range.start as u32, template };
        let source = format!("{}\n", &text.str()[range.clone()]);
        let is_gap = |it: &Mark| it.origin.doubt >= Doubt::Opaque && source.get(it.span.range()) == Some(UNKNOWN);
        let gaps = output.marks((0..range.len()).into()).filter(is_gap);
        let gaps: Vec<Gap> =
            gaps.map(|it| Gap { span: it.span, is_at_any_depth: it.origin.doubt == Doubt::Branch }).collect();
        let mut tree = match Tree::generated(file.clone(), &source, &gaps) {
            Ok(tree) => tree,
            Err(limit) => {
                problems.push(Problem::new(
                    &LIMIT_EXCEEDED,
                    sources.place(Site { template, span: Span::at(0) }),
                    limit,
                ));
                continue;
            }
        };
        problems.extend(tree.errors().first().map(|it| not_yaml(sources, output, &source, it.span, &it.message)));
        if tree.root().is_set() || !gaps.is_empty() {
            sources.trace(&mut tree, output);
            let tree = trees.push_mut(Arc::new(tree));
            if tree.errors().is_empty() && !tree.is_templated() {
                check(output, tree, problems);
            }
        }
    }
    trees
}

/// Helm cuts at each `---` that starts a line, whatever follows it, and trims the pieces.
pub fn split(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_blank = |it: char| it.is_whitespace() || it == '\u{feff}';
    let first = text.len() - text.trim_start_matches(is_blank).len();
    let cuts =
        text.match_indices("---").map(|(at, _)| at).filter(move |at| *at == first || text[..*at].ends_with('\n'));
    let mut start = 0;
    let pieces = cuts.chain([text.len()]).map(move |end| std::mem::replace(&mut start, end + 3).min(end)..end);
    let trimmed = pieces.map(move |it| {
        it.end - text[it.clone()].trim_start_matches(is_blank).len()..it.start + text[it].trim_end().len()
    });
    trimmed.filter(|it| it.start < it.end)
}

/// The places that made a stretch of output: the actions from the last to the first, then the text or value itself.
fn makers(sources: Sources, output: Output, span: Span) -> (Vec<Place>, Vec<Place>) {
    let (mut actions, mut written) = (Vec::new(), Vec::new());
    for mark in output.marks(span) {
        actions.extend(sources.routes.of(mark.origin.via).map(|it| sources.place(it)));
        match mark.origin.source {
            _ if mark.span.is_empty() => {}
            Source::Text(site) => written.push(sources.place(site)),
            other => written.extend(sources.trees.node(other).map(|it| it.0.mark())),
        }
    }
    (actions, written)
}

pub fn not_yaml(sources: Sources, output: Output, source: &str, span: Span, reason: &str) -> Problem {
    let line = lines::around(source, span.start as usize);
    let content = |line: Range<usize>| Span::from(line.end - source[line.clone()].trim_start().len()..line.end);
    let has_code = |line: &Range<usize>| !matches!(source[line.clone()].trim_start().chars().next(), None | Some('#'));
    let earlier = std::iter::successors(Some(line.clone()), |it| {
        Some(lines::around(source, source.floor_char_boundary(it.start.checked_sub(1)?)))
            .filter(|up| up.start < it.start)
    });
    let before = earlier.skip(1).find(has_code);
    let after = lines::forward(source, lines::next(source, line.end)).find(has_code);
    // The parser may blame a key for what an action prints further left, where the key's value should be.
    let indent = |line: &Range<usize>| lines::indent(&source[line.clone()]);
    let lacks_value =
        source[line.clone()].trim_end().ends_with(':') && after.as_ref().is_some_and(|it| indent(it) < indent(&line));
    let [own, before, after] =
        [Some(line), before, after].map(|it| it.map(|it| makers(sources, output, content(it))).unwrap_or_default());
    // An action that prints whole lines is likelier to be wrong than the literal line after it.
    let is_indenting = |place: &&Place| sources.text_of(place).contains("indent");
    let below = if lacks_value { after.0.first().filter(is_indenting) } else { None };
    let action = own.0.first().or(below).or(before.0.first().filter(is_indenting));
    let suspect = action.or(own.1.first()).or(before.1.last());
    let start = sources.place(Site { template: output.template, span: Span::at(0) });
    let indent_call = invalid_output::indent_within_line(sources, output, source, span.start);
    let ((place, fault), reason) = match invalid_output::action_glued_to_key(sources, output, source, span.start) {
        Some(action) => (action, "It prints right after the colon of the key above. Add `nindent`."),
        None => match &indent_call {
            Some((action, _)) => ((action.clone(), span.start), "`indent` starts no new line here. Write `nindent`."),
            None => ((suspect.cloned().unwrap_or(start), span.start), reason),
        },
    };
    let message = format!("What this renders to is not YAML, so Helm stops. {reason}");
    let mut problem = Problem::new(&rules::INVALID_OUTPUT, place, message);
    if let Some((_, name)) = indent_call.filter(|(action, _)| *action == problem.place) {
        problem = problem.with_replacement(name, "nindent");
    }
    problem.output = Some(invalid_output::keep(sources, output, source, fault));
    let notes = [
        (own, "this goes into the broken line"),
        (before, "this goes into the line above it"),
        (after, "this goes into the line below it"),
    ];
    for ((actions, written), note) in notes {
        for place in actions.into_iter().take(3).chain(written.into_iter().take(2)) {
            let is_known = |it: &Place| it.doc == place.doc && sources.line_of(it) == sources.line_of(&place);
            if problem.related.len() < MOST_RELATED
                && !is_known(&problem.place)
                && !problem.related.iter().any(|it| is_known(&it.0))
            {
                problem.related.push((place, note.to_owned()));
            }
        }
    }
    problem
}

fn about(rule: &'static BuildRule, node: Node, message: String) -> Problem {
    let mut problem = Problem::at(rule, node, message);
    problem.related = node.origins().skip(1).map(|it| (it.mark(), "this has a part in it".to_owned())).collect();
    problem
}

/// Helm reads the head of each document before it prints it, and the API server needs a kind.
fn not_an_object(tree: &Arc<Tree>) -> Option<(Node<'_>, Problem)> {
    let (root, metadata) = (tree.root(), tree.root().get("metadata"));
    let maps = [root, metadata, metadata.get("annotations")];
    if let Some(node) = maps.into_iter().find(|it| it.is_set() && !it.is_map() && !it.is_unknown()) {
        let subject = if node == root { "A document".to_owned() } else { code(node.name()) };
        let given = if node.is_seq() { "a list" } else { "a single value" };
        let message = format!("{subject} must be a map, but this renders to {given}, so Helm stops.");
        return Some((node, about(&rules::INVALID_OUTPUT, node, message)));
    }
    let strings = [root.get("apiVersion"), root.get("kind"), metadata.get("name")];
    let mut strings = strings.into_iter().chain(maps[2].entries().map(|it| it.1));
    if let Some(node) = strings.find(|it| it.is_map() || it.is_seq()) {
        let given = if node.is_seq() { "a list" } else { "a map" };
        let message = format!("{} must be a string, but this renders to {given}, so Helm stops.", code(node.name()));
        return Some((node, about(&rules::INVALID_OUTPUT, node, message)));
    }
    let lacking = ["apiVersion", "kind"].into_iter().find(|key| root.get(key).kind() == Kind::Absent)?;
    let message = format!("This renders to a document with no `{lacking}`, which Helm cannot install.");
    // `helm template` prints it all the same.
    let problem = Problem { is_fatal: false, ..about(&rules::INVALID_OUTPUT, root, message) };
    (!root.is_empty() && Object::all_in(tree).is_empty()).then_some((root, problem))
}

fn repeated_keys(sources: Sources, output: Output, tree: &Tree, problems: &mut Vec<Problem>) {
    let value = |key: Span| tree.nodes().find(|it| it.is_key() && it.span() == key).map(Node::value);
    for duplicate in tree.duplicates().iter().take(MOST_RELATED) {
        let (Some(kept), Some(lost)) = (value(duplicate.kept), value(duplicate.lost)) else { continue };
        // Nothing is lost, and a value that replaces a chart's own line may be the only way to change that.
        let is_override = output.marks(duplicate.kept).any(|it| sources.trees.get(it.origin.source).is_some());
        if !kept.same_value(lost) && !lost.is_absent() && !is_override {
            let message =
                format!("{} is rendered twice. This one is kept and the first is discarded.", code(&duplicate.key));
            let problem = problems.push_mut(about(&DUPLICATE_KEY, kept.key(), message));
            problem.related.insert(0, (lost.key().mark(), "this value is discarded".to_owned()));
        }
    }
}
