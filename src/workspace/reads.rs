//! What a scope has asked, so that a result can be kept until one of the answers changes.

use std::cell::RefCell;
use std::rc::Rc;

use super::Scope;
use super::index::{Answer, Index, Key, Stamp};

/// The indexes that a scope asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shelf {
    /// That of its build, or else the workspace's.
    Own,
    Workspace,
    Definitions,
}

/// The lookups that a result rests on, with what was said to each.
#[derive(Clone)]
pub struct Reads {
    stamps: Vec<(Shelf, Key, Stamp)>,
    /// The revision of the Kustomize graph, which decides what files are patches, and whether the scope was open.
    standing: (u64, bool),
}

/// Shared by a scope and those that its lookups return.
pub(super) type Log = Rc<RefCell<Vec<(Shelf, Key, Stamp)>>>;

impl<'a> Scope<'a> {
    /// The lookups made so far, here and in the scopes that they returned.
    pub fn reads(&self) -> Reads {
        Reads { stamps: self.reads.borrow().clone(), standing: self.standing() }
    }

    /// Whether each of these lookups would give the same answer now.
    pub fn agrees_with(&self, Reads { stamps, standing }: &Reads) -> bool {
        *standing == self.standing()
            && stamps.iter().all(|&(shelf, key, then)| self.shelf(shelf).ask(key).stamp == then)
    }

    fn standing(&self) -> (u64, bool) {
        (self.workspace.graph.revision, self.build.is_some_and(|build| build.is_open))
    }

    fn shelf(&self, shelf: Shelf) -> &'a Index {
        match shelf {
            Shelf::Own => self.index,
            Shelf::Workspace => &self.workspace.index,
            Shelf::Definitions => &self.workspace.definitions,
        }
    }

    /// Asks for `key`, and notes that the result depends on it.
    pub(super) fn read(&self, key: Key) -> Answer<'a> {
        self.read_from(Shelf::Own, key)
    }

    pub(super) fn read_from(&self, shelf: Shelf, key: Key) -> Answer<'a> {
        let (answer, mut reads) = (self.shelf(shelf).ask(key), self.reads.borrow_mut());
        if !reads.iter().rev().take(8).any(|known| (known.0, known.1) == (shelf, key)) {
            reads.push((shelf, key, answer.stamp));
        }
        answer
    }
}
