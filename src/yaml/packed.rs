//! A draft at rest, in about a twentieth of the memory. A build may hold thousands, and works on one at a time.

use std::sync::Arc;

use super::draft::{Body, Draft, Origin, Sources};
use super::{Kind, NodeId, Tree};

/// Packing a larger one after each change would take too long.
const MOST_BYTES: usize = 4 << 10;

/// A value's code starts with one of these, and the flags below. Then come its origin, its echoes and its body.
const WRITTEN: u8 = 0;
const SCALAR: u8 = 1;
const MAP: u8 = 2;
const SEQ: u8 = 3;
const BODY: u8 = 3;
const OPEN: u8 = 1 << 2;
const ECHOED: u8 = 1 << 3;
/// The origin's tree is left out, since it is that of the value before.
const SAME_TREE: u8 = 1 << 4;
/// The origin's node is left out, since it is the one after that of the value before.
const NEXT_NODE: u8 = 1 << 5;

pub struct Packed {
    trees: Box<[Arc<Tree>]>,
    code: Box<[u8]>,
}

impl Draft {
    /// `None` if much of it differs from what is written.
    pub fn pack(&self) -> Option<Packed> {
        let mut packer = Packer { sources: Sources::default(), code: Vec::with_capacity(256), last: (0, 0) };
        packer.draft(self)?;
        // Copies, since shrinking in place would leave a hole behind each.
        Some(Packed { trees: packer.sources.trees[..].into(), code: packer.code[..].into() })
    }
}

impl Packed {
    pub fn unpack(&self) -> Draft {
        Unpacker { trees: &self.trees, code: &self.code, last: (0, 0) }.draft()
    }
}

fn flag(holds: bool, flag: u8) -> u8 {
    if holds { flag } else { 0 }
}

struct Packer {
    sources: Sources,
    code: Vec<u8>,
    last: (u32, u32),
}

impl Packer {
    fn draft(&mut self, draft: &Draft) -> Option<()> {
        let body = if draft.is_collection() && draft.is_as_written() { &Body::Written } else { &draft.body };
        let tag = match body {
            Body::Written => WRITTEN,
            Body::Scalar(..) => SCALAR,
            Body::Map(_) => MAP,
            Body::Seq(_) => SEQ,
        };
        self.origin(&draft.origin, tag | flag(draft.is_open, OPEN) | flag(!draft.echoes.is_empty(), ECHOED));
        if !draft.echoes.is_empty() {
            self.number(draft.echoes.len());
            draft.echoes.iter().for_each(|echo| self.origin(echo, 0));
        }
        match body {
            Body::Written => {}
            Body::Scalar(kind, text) => {
                self.number(*kind as usize);
                self.number(text.len());
                self.code.extend_from_slice(text.as_bytes());
            }
            Body::Map(entries) => {
                self.number(entries.len());
                entries.iter().try_for_each(|(key, value)| self.draft(key).and_then(|()| self.draft(value)))?;
            }
            Body::Seq(items) => {
                self.number(items.len());
                items.iter().try_for_each(|item| self.draft(item))?;
            }
        }
        (self.code.len() <= MOST_BYTES).then_some(())
    }

    fn origin(&mut self, origin: &Origin, tag: u8) {
        let (tree, node) = self.sources.number(origin);
        let (is_same, is_next) = (tree == self.last.0, node == self.last.1 + 1);
        self.code.push(tag | flag(is_same, SAME_TREE) | flag(is_next, NEXT_NODE));
        if !is_same {
            self.number(tree as usize);
        }
        if !is_next {
            self.number(node as usize);
        }
        self.last = (tree, node);
    }

    /// Seven bits to a byte, the lowest first.
    fn number(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.code.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.code.push(number as u8);
    }
}

struct Unpacker<'a> {
    trees: &'a [Arc<Tree>],
    code: &'a [u8],
    last: (u32, u32),
}

impl<'a> Unpacker<'a> {
    fn draft(&mut self) -> Draft {
        let (origin, tag) = self.origin();
        let echoes = if tag & ECHOED == 0 { Vec::new() } else { self.list(|this| this.origin().0) };
        let body = match tag & BODY {
            WRITTEN => Body::Written,
            SCALAR => {
                let (kind, length) = (Kind::numbered(self.number() as u32), self.number());
                Body::Scalar(kind, String::from_utf8_lossy(self.take(length)).into())
            }
            MAP => Body::Map(self.list(|this| (this.draft(), this.draft()))),
            _ => Body::Seq(self.list(Self::draft)),
        };
        Draft { origin, echoes, body, is_open: tag & OPEN != 0 }
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.number()).map(|_| item(self)).collect()
    }

    fn origin(&mut self) -> (Origin, u8) {
        let tag = self.take(1)[0];
        let tree = if tag & SAME_TREE == 0 { self.number() as u32 } else { self.last.0 };
        let node = if tag & NEXT_NODE == 0 { self.number() as u32 } else { self.last.1 + 1 };
        self.last = (tree, node);
        (Origin { tree: self.trees[tree as usize].clone(), id: NodeId(node) }, tag)
    }

    fn number(&mut self) -> usize {
        let length = 1 + self.code.iter().take_while(|&&byte| byte >= 0x80).count();
        self.take(length).iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f))
    }

    fn take(&mut self, length: usize) -> &'a [u8] {
        let taken;
        (taken, self.code) = self.code.split_at(length);
        taken
    }
}
