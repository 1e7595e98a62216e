//! Marks what a broken line or a template action leaves unknown, and no more.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use crate::text::{Span, lines};
use crate::yaml::content::{Content, Parsed};
use crate::yaml::slot::{Slot, flag};
use crate::yaml::{Alias, Kind, Style};

pub enum Hole {
    /// Lines that we cannot see may stand here, starting at one of these columns.
    Lines { at: usize, columns: RangeInclusive<usize> },
    /// The entry on this line may be left out or repeated.
    Conditional { at: usize, column: usize },
    /// The block scalar above goes on here.
    Text { at: usize },
    /// What was read from this line is a guess.
    Guess(Span),
}

pub fn mark(Parsed { content, notes }: &mut Parsed, source: &str, holes: &[Hole]) {
    if !holes.is_empty() {
        let mut unknowns = Unknowns::new(content, &notes.aliases, source);
        holes.iter().for_each(|hole| unknowns.add(hole));
        let Unknowns { unknown, incomplete, .. } = unknowns;
        // By span, so that the copies that aliases made are marked too.
        for slot in content.slots.iter_mut().filter(|slot| unknown.contains(&(slot.span(), slot.kind()))) {
            if slot.is_collection() {
                let is_all_written = !slot.has(flag::OPEN) && !incomplete.contains(&slot.span());
                slot.add(flag::OPEN | if is_all_written { flag::ALL_WRITTEN } else { 0 });
            } else {
                slot.set_kind(Kind::Unknown);
            }
        }
    }
    let is_uncertain = |slot: &Slot| slot.kind() == Kind::Unknown || slot.has(flag::OPEN | flag::UNCERTAIN);
    if !content.slots.iter().any(is_uncertain) {
        return;
    }
    for (index, parent) in content.parents().into_iter().enumerate().rev() {
        let slot = content.slots[index];
        if is_uncertain(&slot) {
            let is_merged = index > 0 && slot.has(flag::OPEN) && content.text(source, index as u32 - 1) == "<<";
            content.slots[index].add(flag::UNCERTAIN);
            content.slots[parent as usize].add(flag::UNCERTAIN | if is_merged { flag::OPEN } else { 0 });
        }
    }
}

struct Unknowns<'a> {
    slots: &'a [Slot],
    parents: Vec<u32>,
    source: &'a str,
    /// The scalars, empty collections and aliases, by where they start.
    leaves: Vec<(usize, &'a Slot)>,
    unknown: FxHashSet<(Span, Kind)>,
    /// Those of the unknown nodes that may have entries which are not written.
    incomplete: FxHashSet<Span>,
}

impl<'a> Unknowns<'a> {
    fn new(content: &'a Content, aliases: &[Alias], source: &'a str) -> Self {
        let slots = content.slots.as_slice();
        let written = slots.iter().filter(|slot| !slot.has(flag::ALIASED) && slot.below() == 0);
        let aliases = aliases.iter().map(|alias| (alias.span.start as usize, &slots[alias.node as usize]));
        let mut leaves: Vec<_> = written.map(|slot| (slot.span().start as usize, slot)).chain(aliases).collect();
        leaves.sort_by_key(|leaf| leaf.0);
        let (unknown, incomplete) = Default::default();
        Self { slots, parents: content.parents(), source, leaves, unknown, incomplete }
    }

    fn add(&mut self, hole: &Hole) {
        let mut unknown = Vec::new();
        match *hole {
            Hole::Lines { at, ref columns } => {
                let (before, after) = (self.before(at), self.after(at).next());
                let encloses = |slot: &Slot| (slot.span().start as usize) < at && at < slot.span().end as usize;
                let around = || before.into_iter().chain(after).flat_map(|leaf| self.upwards(leaf));
                match around().find(|slot| slot.style() == Style::Flow && encloses(slot)) {
                    Some(brackets) => unknown.push(brackets),
                    None => {
                        unknown.extend(around().filter(|slot| self.column(slot).is_some_and(|c| columns.contains(&c))))
                    }
                }
                unknown.extend(before.filter(|leaf| {
                    let owner = self.upwards(leaf).nth(1).and_then(|parent| self.column(parent));
                    let is_empty = leaf.span().is_empty() && owner.is_none_or(|owner| owner <= *columns.end());
                    is_empty || (leaf.style() == Style::Block && owner.is_none_or(|owner| owner < *columns.end()))
                }));
            }
            Hole::Conditional { at, column } => {
                if let Some(leaf) = self.after(at).next() {
                    let level = self.upwards(leaf).find(|slot| self.column(slot) == Some(column));
                    let brackets = self.upwards(leaf).skip(1).find(|slot| slot.style() == Style::Flow);
                    unknown.extend(level.or(brackets).or(Some(leaf).filter(|leaf| !leaf.has(flag::KEY))));
                }
            }
            Hole::Text { at } => unknown.extend(self.before(at).filter(|leaf| leaf.style() == Style::Block)),
            Hole::Guess(line) => {
                for &(_, leaf) in self.from(line.start as usize).iter().take_while(|leaf| leaf.0 <= line.end as usize) {
                    unknown.extend(Some(leaf).filter(|leaf| !leaf.has(flag::KEY | flag::ALIASED)));
                    let holders = self.upwards(leaf).skip(1).enumerate();
                    let holders = holders.take_while(|(up, slot)| *up == 0 || slot.span().start > line.start);
                    unknown.extend(holders.map(|(_, slot)| slot));
                }
            }
        }
        if !matches!(hole, Hole::Conditional { .. }) {
            self.incomplete.extend(unknown.iter().map(|slot| slot.span()));
        }
        self.unknown.extend(unknown.into_iter().map(|slot| (slot.span(), slot.kind())));
    }

    fn from(&self, at: usize) -> &[(usize, &'a Slot)] {
        &self.leaves[self.leaves.partition_point(|leaf| leaf.0 < at)..]
    }

    fn after(&self, at: usize) -> impl Iterator<Item = &'a Slot> {
        self.from(at).iter().map(|leaf| leaf.1)
    }

    fn before(&self, at: usize) -> Option<&'a Slot> {
        self.leaves[..self.leaves.partition_point(|leaf| leaf.0 <= at)].last().map(|leaf| leaf.1)
    }

    /// A slot and its ancestors.
    fn upwards(&self, slot: &'a Slot) -> impl Iterator<Item = &'a Slot> {
        let parent = |&index: &usize| (index > 0).then(|| self.parents[index] as usize);
        std::iter::successors(self.slots.element_offset(slot), parent).map(|index| &self.slots[index])
    }

    /// The column of a block collection's entries.
    fn column(&self, slot: &Slot) -> Option<usize> {
        (slot.is_collection() && slot.style() == Style::Block && !slot.has(flag::ALIASED))
            .then(|| lines::column(self.source, slot.span().start as usize))
    }
}
