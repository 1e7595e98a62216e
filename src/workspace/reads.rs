//! What a scope has asked, so that a result can be kept until one of the answers changes.

use std::cell::RefCell;
use std::rc::Rc;

use super::Scope;
use super::index::{Answer, Key, Stamp};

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
        *standing == self.standing() && stamps.iter().all(|&(shelf, key, then)| self.ask(shelf, key).stamp == then)
    }

    fn standing(&self) -> (u64, bool) {
        (self.workspace.graph.revision, self.build.is_some_and(|build| build.is_open))
    }

    /// Asks for `key` without a note of it.
    pub(super) fn ask(&self, shelf: Shelf, key: Key) -> Answer<'a> {
        match (shelf, self.build) {
            (Shelf::Own, _) if self.is_alone => Answer::NOTHING,
            (Shelf::Own, Some(build)) => build.ask(key),
            (Shelf::Own | Shelf::Workspace, _) => self.workspace.index.ask(key),
            (Shelf::Definitions, _) => self.workspace.definitions.ask(key),
        }
    }

    /// Asks for `key`, and notes that the result depends on it.
    pub(super) fn read(&self, key: Key) -> Answer<'a> {
        self.read_from(Shelf::Own, key)
    }

    pub(super) fn read_from(&self, shelf: Shelf, key: Key) -> Answer<'a> {
        let (answer, mut reads) = (self.ask(shelf, key), self.reads.borrow_mut());
        if !reads.iter().rev().take(8).any(|known| (known.0, known.1) == (shelf, key)) {
            reads.push((shelf, key, answer.stamp));
        }
        answer
    }
}
