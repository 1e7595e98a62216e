//! One key or value in 12 bytes. Slots are a third of a workspace's memory.

use std::fmt;

use super::{Kind, Style};
use crate::text::Span;

/// What [`Slot::has`] tells.
pub mod flag {
    /// A map's key. Its value is the next slot.
    pub const KEY: u8 = 1;
    /// A key that lookups pass over: `<<`, or one that a later key overrides.
    pub const SKIPPED: u8 = 1 << 1;
    /// Part of a copy made by an alias or a merge.
    pub const ALIASED: u8 = 1 << 2;
    /// A key that `<<` brought into its map.
    pub const MERGED: u8 = 1 << 3;
    pub const OPEN: u8 = 1 << 4;
    /// Something in the subtree is unknown or open.
    pub const UNCERTAIN: u8 = 1 << 5;
    /// The text is among the decoded ones, not in the source.
    pub const DECODED: u8 = 1 << 6;
    /// Open only because some of its entries are conditional.
    pub const ALL_WRITTEN: u8 = 1 << 7;
}

/// A number's place in one of [`Slot`]'s words.
#[derive(Clone, Copy)]
struct Field {
    word: usize,
    shift: u32,
    width: u32,
}

const START: Field = Field { word: 0, shift: 0, width: 28 };
const KIND: Field = Field { word: 0, shift: 28, width: 4 };
const END: Field = Field { word: 1, shift: 0, width: 28 };
const LONG: Field = Field { word: 1, shift: 28, width: 1 };
const STYLE: Field = Field { word: 1, shift: 29, width: 3 };
const FLAGS: Field = Field { word: 2, shift: 0, width: 8 };
const EXTENT: Field = Field { word: 2, shift: 8, width: 24 };

const _: () = assert!(super::limits::MAX_NODES + 2 * super::MAX_DEPTH < 1 << EXTENT.width);
const _: () = assert!(super::MAX_FILE_BYTES < 1 << END.width);

#[derive(Clone, Copy, PartialEq)]
pub struct Slot([u32; 3]);

impl Slot {
    #[inline]
    pub fn new(span: Span, kind: Kind, style: Style) -> Self {
        let mut slot = Self([0; 3]);
        slot.set_span(span);
        slot.set_kind(kind);
        slot.set(STYLE, style as u32);
        slot
    }

    #[inline]
    fn get(&self, Field { word, shift, width }: Field) -> u32 {
        self.0[word] >> shift & ((1 << width) - 1)
    }

    #[inline]
    fn set(&mut self, Field { word, shift, width }: Field, value: u32) {
        self.0[word] = self.0[word] & !(((1 << width) - 1) << shift) | value << shift;
    }

    #[inline]
    pub fn span(&self) -> Span {
        Span { start: self.get(START), end: self.get(END) }
    }

    #[inline]
    pub fn set_span(&mut self, span: Span) {
        self.set(START, span.start);
        self.set(END, span.end);
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        Kind::numbered(self.get(KIND))
    }

    pub fn set_kind(&mut self, kind: Kind) {
        self.set(KIND, kind as u32);
    }

    #[inline]
    pub fn is_collection(&self) -> bool {
        self.get(KIND) >= Kind::Map as u32
    }

    #[inline]
    pub fn style(&self) -> Style {
        match self.get(STYLE) {
            0 => Style::Plain,
            1 => Style::SingleQuoted,
            2 => Style::DoubleQuoted,
            3 => Style::Block,
            _ => Style::Flow,
        }
    }

    /// A scalar's span without its quotes. Unless it is [`flag::DECODED`], that is its text.
    #[inline]
    pub fn inner(&self) -> std::ops::Range<usize> {
        let quote = usize::from(matches!(self.style(), Style::SingleQuoted | Style::DoubleQuoted));
        self.get(START) as usize + quote..(self.get(END) as usize).saturating_sub(quote)
    }

    /// Whether it is a collection with so many entries that it gets a table of them.
    #[inline]
    pub fn is_long(&self) -> bool {
        self.get(LONG) != 0
    }

    pub fn set_long(&mut self) {
        self.set(LONG, 1);
    }

    /// For a collection, the number of slots below it. For a decoded scalar, the number of its text. For any other,
    /// the [`sketch`] of its text.
    #[inline]
    pub fn extent(&self) -> u32 {
        self.get(EXTENT)
    }

    /// The number of slots below it.
    #[inline]
    pub fn below(&self) -> u32 {
        if self.is_collection() { self.extent() } else { 0 }
    }

    /// Whether a scalar may have a text with this [`sketch`].
    #[inline]
    pub fn may_match(&self, sketch: u32) -> bool {
        self.extent() == sketch || self.has(flag::DECODED)
    }

    pub fn set_extent(&mut self, extent: u32) {
        self.set(EXTENT, extent);
    }

    #[inline]
    pub fn has(&self, flags: u8) -> bool {
        self.flags(flags) != 0
    }

    /// Those of `among` that it has.
    #[inline]
    pub fn flags(&self, among: u8) -> u8 {
        self.get(FLAGS) as u8 & among
    }

    pub fn add(&mut self, flags: u8) {
        self.0[FLAGS.word] |= u32::from(flags);
    }

    pub fn remove(&mut self, flags: u8) {
        self.0[FLAGS.word] &= !u32::from(flags);
    }
}

/// Enough of a text to tell it from nearly every other key of a map, without a look at the source.
#[inline]
pub fn sketch(text: &str) -> u32 {
    let bytes = text.as_bytes();
    let [first, last] = [bytes.first(), bytes.last()].map(|byte| byte.copied().unwrap_or(0));
    u32::from_le_bytes([bytes.len() as u8, first, last, 0])
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (span, flags) = (self.span().range(), self.get(FLAGS));
        write!(f, "{:?} {:?}@{span:?} {flags:#b} over {}", self.style(), self.kind(), self.extent())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_field_keeps_its_value_beside_the_others() {
        use {Kind::*, Style::*};
        for kind in [Absent, Unknown, Null, Bool, Int, Float, Str, Map, Seq] {
            for style in [Plain, SingleQuoted, DoubleQuoted, Block, Flow] {
                let span = Span::new((1 << 27) - 1, 1 << 27);
                let mut slot = Slot::new(span, Seq, style);
                slot.set_long();
                slot.set_extent(16_000_002);
                slot.add(flag::ALL_WRITTEN | flag::KEY | flag::OPEN);
                slot.remove(flag::OPEN);
                slot.set_kind(kind);
                assert_eq!((slot.kind(), slot.style(), slot.is_collection()), (kind, style, matches!(kind, Map | Seq)));
                assert_eq!((slot.span(), slot.extent(), slot.is_long()), (span, 16_000_002, true));
                assert_eq!(slot.flags(u8::MAX), flag::ALL_WRITTEN | flag::KEY);
            }
        }
    }
}
