//! What a scope has asked, so that a result can be kept until one of the answers changes.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::Scope;
use crate::model::index::{Answer, Stamp};
use crate::model::key::Query;
use crate::model::{DefinitionSource, Surroundings, hash};

/// The indexes that a scope asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asked {
    /// That of its unit if it is a rendered one, or else the workspace's.
    Own,
    Workspace,
    Definitions(DefinitionSource),
    /// What was pulled from the cluster that its unit is tied to.
    Pulled,
    /// Those of all units that are deployed to its unit's cluster. The answer has only a stamp.
    Cluster,
    /// Those of the rendered units in which a policy looks for other objects. The answer has only a stamp.
    Environment,
    /// No index, but which admission policies are in force. The answer has only a stamp.
    Policies,
}

/// The lookups that a result rests on, with what was said to each.
#[derive(Clone)]
pub struct Reads {
    stamps: Vec<(Asked, Query, Stamp)>,
    circumstances: Circumstances,
}

/// The workspace's revision, which decides what files are patches, whether the unit was complete, and a hash of its variables.
type Circumstances = (u64, bool, u64);

/// Shared by a scope and those that its lookups return.
pub(super) type Log = Rc<Lookups>;

#[derive(Default)]
pub(super) struct Lookups {
    stamps: RefCell<Vec<(Asked, Query, Stamp)>>,
    /// Whether one has found a plain object in another folder.
    pub met_other_folder: Cell<bool>,
}

impl<'a> Scope<'a> {
    /// The lookups made so far, here and in the scopes that they returned.
    pub fn take_reads(&self) -> Reads {
        let mut stamps = self.reads.stamps.take();
        stamps.shrink_to_fit();
        Reads { stamps, circumstances: self.circumstances() }
    }

    /// Notes that the result rests on these lookups too, which were made for something that it reuses.
    pub(super) fn repeat(&self, earlier: &Reads) {
        let mut stamps = self.reads.stamps.borrow_mut();
        if !stamps.ends_with(&earlier.stamps) {
            stamps.extend(&earlier.stamps);
        }
    }

    /// Whether each of these lookups would give the same answer now.
    pub fn agrees_with(&self, Reads { stamps, circumstances }: &Reads) -> bool {
        *circumstances == self.circumstances()
            && stamps.iter().all(|&(asked, query, then)| self.ask(asked, query).stamp == then)
    }

    pub(super) fn circumstances(&self) -> Circumstances {
        (self.workspace.revision(), self.unit.is_complete, hash(&self.unit.variables))
    }

    /// Asks without a note of it.
    pub(super) fn ask(&self, asked: Asked, query: Query) -> Answer<'a> {
        match (asked, &self.unit.surroundings) {
            (Asked::Own, _) if self.is_alone => Answer::NOTHING,
            (Asked::Own, Surroundings::Own(index, _)) => index.ask(query),
            (Asked::Own | Asked::Workspace, _) => self.workspace.ask(query),
            (Asked::Pulled, _) => self.tied_cluster().map_or(Answer::NOTHING, |cluster| cluster.ask(query)),
            (Asked::Cluster, _) => {
                let units = self.unit.cluster.iter().flat_map(|cluster| self.workspace.units_in(cluster));
                let ask = |unit| Self::new(self.workspace, unit, self.object).ask(Asked::Own, query).stamp;
                Answer::NOTHING.stamped(Stamp::of_all(units.map(ask)))
            }
            (Asked::Environment, _) => {
                Answer::NOTHING.stamped(Stamp::of_all(self.environment_answers(query).iter().map(|it| it.stamp)))
            }
            (Asked::Policies, _) => Answer::NOTHING.stamped(self.unrecorded_policy_set().stamp),
            (Asked::Definitions(source), _) => self.workspace.ask_definitions(source, query),
        }
    }

    /// Asks, and notes that the result depends on the answer.
    pub(super) fn read(&self, query: Query) -> Answer<'a> {
        self.read_from(Asked::Own, query)
    }

    pub(super) fn read_from(&self, asked: Asked, query: Query) -> Answer<'a> {
        let (answer, mut reads) = (self.ask(asked, query), self.reads.stamps.borrow_mut());
        if !reads.iter().rev().take(8).any(|known| (known.0, known.1) == (asked, query)) {
            reads.push((asked, query, answer.stamp));
        }
        answer
    }
}
