//! Values that stand in several places, and keys that do: aliases, `<<` and duplicates.

use super::{Builder, Stop, overlapping};
use crate::text::Span;
use crate::yaml::content::Content;
use crate::yaml::limits::{BYTES_PER_ALIASED_VALUE, Limit, MAX_DEPTH};
use crate::yaml::parse::syntax::Cause;
use crate::yaml::slot::{Slot, flag};
use crate::yaml::{Alias, Duplicate, Kind};

impl Builder<'_> {
    pub(super) fn alias(&mut self, anchor: usize) -> Result<(), Stop> {
        self.lead_in()?;
        let name = self.cursor.name();
        let is_closed = |target: &(u32, Span)| self.frames.iter().all(|frame| frame.index != target.0);
        let Some((target, anchor)) = self.anchors.get(&anchor).copied().filter(is_closed) else {
            return Err(Stop::Syntax(name.start));
        };
        if self.wants_key() && self.slot(target).is_collection() {
            return Err(Stop::Syntax(name.start));
        }
        let node = self.copy(target)?;
        self.slot(node).remove(flag::KEY | flag::SKIPPED);
        self.notes.aliases.push(Alias { span: self.span(name), anchor, node });
        self.completed(node)
    }

    /// Appends a copy of a subtree to the innermost collection.
    fn copy(&mut self, from: u32) -> Result<u32, Stop> {
        if self.frames.len() + self.content.height(from) > MAX_DEPTH {
            return Err(Stop::Limit(Limit::Depth));
        }
        let to = self.content.slots.len() as u32;
        for index in from..self.content.after(from) {
            let original = *self.slot(index);
            self.notes.aliased += 1 + self.content.text(self.input.source, index).len() / BYTES_PER_ALIASED_VALUE;
            let copy = self.push(original)?;
            self.slot(copy).add(flag::ALIASED);
        }
        Ok(to)
    }

    /// Copies in the entries that the `<<` at `key` names.
    #[cold]
    pub(super) fn merge(&mut self, into: u32, key: u32) -> Result<(), Stop> {
        if let Some(top) = self.frames.last_mut() {
            top.may_repeat = true;
        }
        self.slot(key).add(flag::SKIPPED);
        let maps = match self.slot(key + 1).kind() {
            Kind::Seq => self.content.children(key + 1).collect(),
            _ => vec![key + 1],
        };
        // The last key wins, and the first map of a list must.
        for map in maps.into_iter().rev() {
            let slot = *self.slot(map);
            if slot.kind() != Kind::Map || slot.has(flag::OPEN) {
                self.slot(into).add(flag::OPEN);
            }
            if slot.kind() == Kind::Map {
                for entry in self.content.children(map).collect::<Vec<_>>() {
                    if !self.slot(entry).has(flag::SKIPPED) {
                        let copy = self.copy(entry)?;
                        self.slot(copy).add(flag::MERGED);
                        self.copy(entry + 1)?;
                    }
                }
            } else if slot.kind() != Kind::Unknown {
                let span = self.slot(key).span();
                self.notes.errors.push(Cause::Merge.at(span));
            }
        }
        Ok(())
    }

    /// Skips each key that a later one overrides.
    pub(super) fn settle_keys(&mut self, map: u32) {
        let Self { content, notes, keys, input, broken, .. } = self;
        keys.clear();
        keys.extend(content.entries(map));
        // A half-typed key loses to a whole one, wherever it stands.
        let is_whole = |content: &Content, key: u32| !overlapping(broken, content.slots[key as usize].span());
        let name = |key: u32| content.text(input.source, key);
        keys.sort_unstable_by(|&a, &b| {
            name(a).cmp(name(b)).then_with(|| (is_whole(content, b), b).cmp(&(is_whole(content, a), a)))
        });
        let mut overridden = Vec::new();
        for same in keys.chunk_by(|&a, &b| name(a) == name(b)) {
            overridden.extend(same[1..].iter().map(|&lost| (lost, same[0])));
        }
        for &(lost, kept) in &overridden {
            content.slots[lost as usize].add(flag::SKIPPED);
            let (lost_slot, kept_slot) = (content.slots[lost as usize], content.slots[kept as usize]);
            let is_own = |slot: Slot| !slot.has(flag::MERGED) && slot.kind() != Kind::Unknown;
            if is_own(lost_slot) && is_own(kept_slot) && is_whole(content, lost) {
                let key = content.text(input.source, lost).to_owned();
                notes.duplicates.push(Duplicate { lost: lost_slot.span(), kept: kept_slot.span(), key });
            }
        }
    }
}
