//! One key or value in 16 bytes. Slots are most of a workspace's memory.

use std::fmt;

use super::{Kind, Style};
use crate::text::Span;

/// What [`Slot::has`] tells.
pub mod flag {
    /// A map's key. Its value is the next slot.
    pub const KEY: u16 = 1;
    /// A key that lookups pass over: `<<`, or one that a later key overrides.
    pub const SKIPPED: u16 = 1 << 1;
    /// Part of a copy made by an alias or a merge.
    pub const ALIASED: u16 = 1 << 2;
    /// A key that `<<` brought into its map.
    pub const MERGED: u16 = 1 << 3;
    pub const OPEN: u16 = 1 << 4;
    /// Something in the subtree is unknown or open.
    pub const UNCERTAIN: u16 = 1 << 5;
    /// The text is among the decoded ones, not in the source.
    pub const DECODED: u16 = 1 << 6;
    /// Open only because some of its entries are conditional.
    pub const ALL_WRITTEN: u16 = 1 << 7;
    /// A collection with so many entries that it gets a table of them.
    pub const LONG: u16 = 1 << 8;
}

/// A number's place in [`Slot::bits`], above the flags.
#[derive(Clone, Copy)]
struct Field {
    shift: u32,
    width: u32,
}

const KIND: Field = Field { shift: 9, width: 4 };
const STYLE: Field = Field { shift: 13, width: 3 };
const PARENT: Field = Field { shift: 16, width: 24 };
const EXTENT: Field = Field { shift: 40, width: 24 };

const _: () = assert!(super::limits::MAX_NODES + 2 * super::MAX_DEPTH < 1 << PARENT.width);

#[derive(Clone, Copy, PartialEq)]
pub struct Slot {
    pub span: Span,
    bits: u64,
}

impl Slot {
    pub fn new(span: Span, kind: Kind, style: Style) -> Self {
        Self { span, bits: (kind as u64) << KIND.shift | (style as u64) << STYLE.shift }
    }

    #[inline]
    fn get(&self, Field { shift, width }: Field) -> u32 {
        (self.bits >> shift) as u32 & ((1 << width) - 1)
    }

    #[inline]
    fn set(&mut self, Field { shift, width }: Field, value: u32) {
        self.bits = self.bits & !(((1 << width) - 1) << shift) | u64::from(value) << shift;
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        match self.get(KIND) {
            0 => Kind::Absent,
            1 => Kind::Unknown,
            2 => Kind::Null,
            3 => Kind::Bool,
            4 => Kind::Int,
            5 => Kind::Float,
            6 => Kind::Str,
            7 => Kind::Map,
            _ => Kind::Seq,
        }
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
        self.span.start as usize + quote..(self.span.end as usize).saturating_sub(quote)
    }

    /// The root is its own parent.
    pub fn parent(&self) -> u32 {
        self.get(PARENT)
    }

    pub fn set_parent(&mut self, parent: u32) {
        self.set(PARENT, parent);
    }

    /// For a collection, the number of slots below it. For a decoded scalar, the number of its text.
    #[inline]
    pub fn extent(&self) -> u32 {
        self.get(EXTENT)
    }

    /// The number of slots below it.
    #[inline]
    pub fn below(&self) -> u32 {
        if self.has(flag::DECODED) { 0 } else { self.extent() }
    }

    pub fn set_extent(&mut self, extent: u32) {
        self.set(EXTENT, extent);
    }

    #[inline]
    pub fn has(&self, flags: u16) -> bool {
        self.bits & u64::from(flags) != 0
    }

    /// Those of `among` that it has.
    pub fn flags(&self, among: u16) -> u16 {
        self.bits as u16 & among
    }

    pub fn add(&mut self, flags: u16) {
        self.bits |= u64::from(flags);
    }

    pub fn remove(&mut self, flags: u16) {
        self.bits &= !u64::from(flags);
    }
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags = self.flags((1 << KIND.shift) - 1);
        write!(f, "{:?} {:?}@{:?} {flags:#b}", self.style(), self.kind(), self.span.range())?;
        write!(f, " in {} over {}", self.parent(), self.extent())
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
                let mut slot = Slot::new(Span::default(), Seq, style);
                slot.set_parent(16_000_001);
                slot.set_extent(16_000_002);
                slot.add(flag::LONG | flag::KEY | flag::OPEN);
                slot.remove(flag::OPEN);
                slot.set_kind(kind);
                assert_eq!((slot.kind(), slot.style(), slot.is_collection()), (kind, style, matches!(kind, Map | Seq)));
                assert_eq!((slot.parent(), slot.extent()), (16_000_001, 16_000_002));
                assert_eq!(slot.flags(flag::LONG | flag::KEY | flag::OPEN), flag::LONG | flag::KEY);
            }
        }
    }
}
