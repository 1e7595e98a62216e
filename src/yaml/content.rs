//! What parsing a document yields: its slots in the order they are written, and notes on its text.

use std::ops::Range;

use super::embedded::Host;
use super::slot::{Slot, flag, sketch};
use super::{Alias, Duplicate, Kind, SyntaxError};
use crate::text::{Span, same};

/// Collections with more entries than this get a table of them.
const LONG: usize = 32;

#[derive(Debug, Default, PartialEq)]
pub struct Parsed {
    pub content: Content,
    pub notes: Notes,
}

/// What is out of the ordinary in a document. Many have nothing, and then keep none of this.
#[derive(Debug, Default, PartialEq)]
pub struct Notes {
    pub errors: Vec<SyntaxError>,
    pub duplicates: Vec<Duplicate>,
    pub aliases: Vec<Alias>,
    pub comments: Vec<Span>,
    pub broken_lines: Vec<Span>,
    pub conditionals: Vec<Span>,
    pub aliased: usize,
    pub host: Option<Host>,
    /// Why the file that it stands for was not read.
    pub refusal: Option<String>,
    /// The line break, unless it is LF.
    pub newline: Option<&'static str>,
    pub templated: bool,
    pub json: bool,
    pub json_stream: bool,
}

impl Notes {
    pub const NONE: &Self = &Self {
        errors: Vec::new(),
        duplicates: Vec::new(),
        aliases: Vec::new(),
        comments: Vec::new(),
        broken_lines: Vec::new(),
        conditionals: Vec::new(),
        aliased: 0,
        host: None,
        refusal: None,
        newline: None,
        templated: false,
        json: false,
        json_stream: false,
    };
}

#[derive(Debug, Default, PartialEq)]
pub struct Content {
    pub slots: Vec<Slot>,
    decoded: Option<Box<Decoded>>,
}

/// The texts of scalars that do not stand in the source as they are meant.
#[derive(Debug, Default, PartialEq)]
struct Decoded {
    text: String,
    spans: Vec<Span>,
}

impl Content {
    pub fn with_capacity(slots: usize) -> Self {
        Self { slots: Vec::with_capacity(slots), decoded: None }
    }

    pub fn shrink_to_fit(&mut self) {
        // Shrinking in place would leave a hole behind each of thousands of documents, which slows every allocation.
        match self.slots.len() < 1 << 16 {
            true => self.slots = self.slots.clone(),
            false => self.slots.shrink_to_fit(),
        }
        if let Some(decoded) = &mut self.decoded {
            decoded.text.shrink_to_fit();
            decoded.spans.shrink_to_fit();
        }
    }

    /// Makes `text` that of a scalar's `slot`, in place of the source's.
    pub fn give_text(&mut self, slot: &mut Slot, text: &str) {
        let decoded = self.decoded.get_or_insert_default();
        slot.add(flag::DECODED);
        slot.set_extent(decoded.spans.len() as u32);
        decoded.spans.push((decoded.text.len()..decoded.text.len() + text.len()).into());
        decoded.text.push_str(text);
    }

    /// Ends the collection at `index` after the last slot.
    pub fn end(&mut self, index: u32) {
        let below = self.slots.len() - index as usize - 1;
        self.slots[index as usize].set_extent(below as u32);
        if below > LONG && self.children(index).nth(LONG).is_some() {
            self.slots[index as usize].set_long();
        }
    }

    /// The slot after the subtree of `index`.
    #[inline]
    pub fn after(&self, index: u32) -> u32 {
        index + 1 + self.slots[index as usize].below()
    }

    /// A list's items or a map's keys, skipped ones included.
    pub fn children(&self, index: u32) -> impl Iterator<Item = u32> + Clone {
        let end = self.after(index);
        let to_value = u32::from(self.slots[index as usize].kind() == Kind::Map);
        let mut next = index + 1;
        std::iter::from_fn(move || (next < end).then(|| (next, next = self.after(next + to_value)).0))
    }

    /// A list's items, or the keys that count in a map.
    pub fn entries(&self, index: u32) -> impl Iterator<Item = u32> + Clone {
        self.children(index).filter(|&child| !self.slots[child as usize].has(flag::SKIPPED))
    }

    /// The collection that holds each slot. The root is its own.
    pub fn parents(&self) -> Vec<u32> {
        let mut parents = vec![0; self.slots.len()];
        for index in 1..self.slots.len() as u32 {
            let mut holder = index - 1;
            while holder > 0 && self.after(holder) <= index {
                holder = parents[holder as usize];
            }
            parents[index as usize] = holder;
        }
        parents
    }

    /// The levels of collections in the subtree of `index`.
    pub fn height(&self, index: u32) -> usize {
        match self.slots[index as usize].is_collection() {
            true => {
                let to_value = u32::from(self.slots[index as usize].kind() == Kind::Map);
                1 + self.children(index).map(|child| self.height(child + to_value)).max().unwrap_or(0)
            }
            false => 0,
        }
    }

    #[inline]
    fn locate<'a>(&'a self, source: &'a str, slot: &Slot) -> (&'a str, Range<usize>) {
        match slot.has(flag::DECODED).then_some(&self.decoded) {
            Some(Some(decoded)) => (&decoded.text, decoded.spans[slot.extent() as usize].range()),
            _ => (source, slot.inner()),
        }
    }

    #[inline]
    pub fn text<'a>(&'a self, source: &'a str, index: u32) -> &'a str {
        let slot = &self.slots[index as usize];
        if slot.is_collection() {
            return "";
        }
        let (buffer, range) = self.locate(source, slot);
        &buffer[range]
    }

    /// Whether the scalar at `index` has this text.
    #[inline]
    pub fn has_text(&self, source: &str, index: u32, text: &str) -> bool {
        let slot = &self.slots[index as usize];
        slot.may_match(sketch(text)) && self.is_text_of(slot, source, text)
    }

    #[inline(always)]
    fn is_text_of(&self, slot: &Slot, source: &str, text: &str) -> bool {
        let (buffer, range) = self.locate(source, slot);
        buffer.as_bytes().get(range).is_some_and(|own| same(own, text.as_bytes()))
    }

    /// The first key of the map at `index` that may have this [`sketch`]. This is the hottest loop in a check.
    #[inline]
    pub fn first_likely(&self, index: u32, sketch: u32) -> Option<u32> {
        let end = self.after(index);
        let mut rest = self.slots.get(index as usize + 1..end as usize)?;
        while let [name, value, later @ ..] = rest {
            if name.may_match(sketch) {
                return Some(end - rest.len() as u32);
            }
            rest = later.get(value.below() as usize..)?;
        }
        None
    }

    /// The value under `key` in the map at `index`, sought from its key at `first` on.
    #[inline]
    pub fn find(&self, source: &str, index: u32, mut first: u32, key: &str) -> Option<u32> {
        loop {
            let name = &self.slots[first as usize];
            if self.is_text_of(name, source, key) && !name.has(flag::SKIPPED) {
                return Some(first + 1);
            }
            first = Some(self.after(first + 1)).filter(|&next| next < self.after(index))?;
        }
    }
}
