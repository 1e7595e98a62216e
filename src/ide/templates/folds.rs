//! What folds in a template: each branch, each long comment, and the YAML around them by its indentation.
//!
//! Editors drop a fold that overlaps another, so a block counts as one line for the YAML around it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::blocks::{blocks, keywords};
use crate::ide::Analysis;
use crate::template::Template;
use crate::text::{Span, lines};

/// What a line means for the YAML around it.
#[derive(Clone, Copy)]
struct Level {
    /// Twice its indentation, and one more for a list item, since a list may be in line with its key.
    depth: usize,
    /// Whether the deeper lines after it fold into it.
    may_fold: bool,
}

struct Folding {
    /// `None` for a line that prints nothing.
    levels: Vec<Option<Level>>,
    /// By the line of its opener, the lines of each action of the outermost block that opens there.
    blocks: FxHashMap<usize, Vec<usize>>,
    /// Each as its first and last line.
    folds: Vec<(usize, usize)>,
}

impl Analysis<'_> {
    /// Outermost first.
    pub(in crate::ide) fn template_folds(&self) -> Option<Vec<Span>> {
        let template = self.parsed_template()?;
        let all: Vec<Range<usize>> = lines::forward(&template.source, 0).collect();
        let line_of = |offset: u32| all.partition_point(|it| it.start <= offset as usize).saturating_sub(1);
        let levels = all.iter().map(|line| level(&template, line.clone())).collect();
        let mut folding = Folding { levels, blocks: FxHashMap::default(), folds: Vec::new() };
        for block in blocks(&template).iter().filter(|it| it.end.is_some()) {
            let own: Vec<usize> = block.actions().map(|it| line_of(it.start)).collect();
            folding.folds.extend(own.windows(2).map(|pair| (pair[0], pair[1].saturating_sub(1))));
            if own.first() < own.last() {
                folding.blocks.entry(own[0]).or_insert(own);
            }
        }
        folding.folds.extend(template.actions.iter().map(|it| (line_of(it.start), line_of(it.end))));
        folding.add_yaml(0..all.len());

        let mut folds = folding.folds;
        folds.retain(|(first, last)| first < last);
        folds.sort_by_key(|(first, last)| (*first, std::cmp::Reverse(*last)));
        Some(folds.into_iter().map(|(first, last)| Span::from(all[first].start..all[last].end)).collect())
    }
}

impl Folding {
    /// Folds the YAML in these lines, and gives the depth of the shallowest.
    fn add_yaml(&mut self, range: Range<usize>) -> Option<usize> {
        let (mut open, mut least) = (Vec::<(usize, usize)>::new(), None);
        let (mut line, mut last) = (range.start, range.start);
        while line < range.end {
            let (mut level, mut end) = (self.levels[line], line);
            if let Some(actions) = self.blocks.remove(&line).filter(|it| it[it.len() - 1] < range.end) {
                let depths = actions.windows(2).filter_map(|pair| self.add_yaml(pair[0] + 1..pair[1]));
                level = depths.chain(level.map(|it| it.depth)).min().map(|depth| Level { depth, may_fold: false });
                end = actions[actions.len() - 1];
            }
            if let Some(Level { depth, may_fold }) = level {
                while let Some((first, _)) = open.pop_if(|(_, outer)| *outer >= depth) {
                    self.folds.push((first, last));
                }
                if may_fold {
                    open.push((line, depth));
                }
                least = Some(least.map_or(depth, |it: usize| it.min(depth)));
                last = end;
            }
            line = end + 1;
        }
        self.folds.extend(open.into_iter().map(|(first, _)| (first, last)));
        least
    }
}

fn level(template: &Template, line: Range<usize>) -> Option<Level> {
    let text = &template.source[line.clone()];
    let (indent, content) = (lines::indent(text), text.trim());
    if content.is_empty() || content.starts_with('#') {
        return None;
    }
    let start = (line.start + indent) as u32;
    let next = template.actions.get(template.actions.partition_point(|it| it.end <= start));
    let Some(&action) = next.filter(|it| it.start <= start) else {
        let is_item = content == "-" || content.starts_with("- ");
        return Some(Level { depth: 2 * indent + usize::from(is_item), may_fold: true });
    };
    let own = &template.source[action.range()];
    let is_comment = own.trim_start_matches(['{', '-', ' ']).starts_with("/*");
    let is_silent =
        is_comment || own.contains(":=") || (keywords(template, action).is_some() && !own.contains("template"));
    if action.start < start || is_silent {
        return None;
    }
    let width = content.rsplit_once("indent ").and_then(|(_, rest)| rest.split(|it: char| !it.is_ascii_digit()).next());
    match width.and_then(|it| it.parse::<u16>().ok()) {
        // It may print a list in line with its key.
        Some(width) => Some(Level { depth: 2 * usize::from(width) + 1, may_fold: false }),
        None => Some(Level { depth: 2 * indent, may_fold: content.ends_with(':') }),
    }
}
