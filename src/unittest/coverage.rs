//! Which branches, definitions and lines of a chart's templates its tests run.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::File;
use crate::render::helm::Reached;
use crate::template::syntax::{Node, each_branch};
use crate::text::{Span, lines};

/// For each template, how many tests ran each of its parts.
#[derive(Default)]
pub struct Coverage(FxHashMap<Arc<Path>, FxHashMap<Span, usize>>);

/// The parts of one template in order, each with the number of tests that ran it.
pub struct TemplateCoverage<'a> {
    /// By the action that opens them.
    pub branches: Vec<(Span, usize)>,
    /// Each with its name, and where that is written.
    pub definitions: Vec<(&'a str, Span, usize)>,
    /// By their numbers, from 1. Comments and actions such as `end` do not count.
    pub lines: Vec<(u32, usize)>,
}

impl Coverage {
    /// Adds what one test ran.
    pub(super) fn add(&mut self, reached: Vec<(Arc<Path>, Reached)>) {
        // A subchart under several aliases is run several times.
        let mut parts = FxHashSet::default();
        for (path, reached) in &reached {
            parts.extend(reached.taken.iter().map(|span| (path, *span)));
        }
        for (path, span) in parts {
            *self.0.entry(path.clone()).or_default().entry(span).or_default() += 1;
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (path, counts) in other.0 {
            let own = self.0.entry(path).or_default();
            for (span, count) in counts {
                *own.entry(span).or_default() += count;
            }
        }
    }

    pub fn of<'a>(&self, file: &'a File) -> TemplateCoverage<'a> {
        let template = file.template();
        let count = |span: Span| self.0.get(file.path()).and_then(|it| it.get(&span)).copied().unwrap_or(0);
        let definitions: Vec<_> =
            template.definitions.iter().map(|it| (it.name.text.as_str(), it.name.span, count(it.name.span))).collect();
        let mut bodies = vec![(&template.body[..], count(Span::default()))];
        bodies.extend(template.definitions.iter().map(|it| (&it.body[..], count(it.name.span))));
        let mut branches = Vec::new();
        for body in template.bodies() {
            each_branch(body, &mut |branch| {
                branches.push((branch.head.span, count(branch.head.span)));
                bodies.push((&branch.body, count(branch.head.span)));
            });
        }
        branches.sort();

        let mut starts = Vec::new();
        for (body, count) in bodies {
            starts.extend(body.iter().flat_map(|node| starts_of(node, &template.source)).map(|start| (start, count)));
        }
        let line_of = |offset: u32| file.stream.position(offset, crate::text::Encoding::Utf8).line + 1;
        let mut lines: Vec<(u32, usize)> = starts.into_iter().map(|(start, count)| (line_of(start), count)).collect();
        // A line with several parts counts as often as the one that is run most.
        lines.sort_by_key(|(line, count)| (*line, std::cmp::Reverse(*count)));
        lines.dedup_by_key(|(line, _)| *line);
        TemplateCoverage { branches, definitions, lines }
    }
}

/// An offset in each line that a node has something in.
fn starts_of(node: &Node, source: &str) -> Vec<u32> {
    match node {
        Node::Text(span) => {
            let text = &source[span.range()];
            let filled = lines::forward(text, 0).filter(|line| !text[line.clone()].trim().is_empty());
            filled.map(|line| span.start + line.start as u32).collect()
        }
        Node::Action(action) | Node::Call(_, action) => vec![action.span.start],
        Node::Control(control) => vec![control.branches[0].head.span.start],
        Node::Break | Node::Continue => Vec::new(),
    }
}
