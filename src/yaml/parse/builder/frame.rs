use crate::yaml::Kind;
use crate::yaml::slot::{Slot, flag};

/// A collection whose end has not been seen yet.
pub struct Frame {
    pub index: u32,
    pub kind: Kind,
    pub start: usize,
    /// The least indentation of a value's further lines.
    pub indent: usize,
    pub bracketed: bool,
    /// The key whose value comes next.
    pub key: Option<u32>,
    /// A bit for each key so far, chosen by its text, and whether one may have been chosen twice.
    seen: u64,
    pub may_repeat: bool,
}

impl Frame {
    pub fn new(index: u32, kind: Kind, start: usize, indent: usize, bracketed: bool) -> Self {
        Self { index, kind, start, indent, bracketed, key: None, seen: 0, may_repeat: false }
    }

    pub fn wants_key(&self) -> bool {
        self.key.is_none() && self.kind == Kind::Map
    }

    pub fn note_key(&mut self, key: Slot) {
        let bit = 1 << (key.extent().wrapping_mul(0x9e37_79b1) >> 26);
        self.may_repeat |= self.seen & bit != 0 || key.has(flag::DECODED);
        self.seen |= bit;
    }
}
