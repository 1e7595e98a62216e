//! What a renderer finds wrong with its own inputs, as opposed to the objects that it makes of them.

use std::path::Path;
use std::sync::Arc;

use super::rule::{BuildRule, Severity};
use super::{InvalidOutput, UnitId};
use crate::message::Message;
use crate::phrase::shorten;
use crate::yaml::edit::{self, Literal};
use crate::yaml::{Change, Node, Place};

#[derive(Clone)]
pub struct Problem {
    pub rule: &'static BuildRule,
    pub place: Place,
    pub field: String,
    pub message: Message,
    pub related: Vec<(Place, String)>,
    /// Other files in which a change may have brought it about.
    pub causes: Option<Arc<[Arc<Path>]>>,
    /// Whether the tool gives up at it, which makes it an error whatever its rule.
    pub is_fatal: bool,
    /// Whether it counts only if every unit that reads the place has it. A patch need not apply to each overlay.
    pub needs_every_unit: bool,
    /// For one that only all deployers together can show, the units that have it. With none, all of its file's do.
    pub found_in: Vec<UnitId>,
    /// Each with its title. They are offered, and never applied unseen.
    pub fixes: Vec<(String, Vec<Change>)>,
    /// What a template printed, if the problem is that this is no manifest.
    pub output: Option<Arc<InvalidOutput>>,
}

impl Problem {
    pub fn new(rule: &'static BuildRule, place: Place, message: impl Into<Message>) -> Self {
        let (field, related, causes, needs_every_unit, found_in, fixes, output) = Default::default();
        let is_fatal = rule.severity == Severity::Error;
        Self {
            rule,
            place,
            field,
            message: message.into(),
            related,
            causes,
            is_fatal,
            needs_every_unit,
            found_in,
            fixes,
            output,
        }
    }

    pub fn at(rule: &'static BuildRule, node: Node, message: impl Into<Message>) -> Self {
        let mut problem = Self::new(rule, node.mark(), message);
        problem.field = node.path_from(node.tree().root());
        problem.message.origins_mut().add_node(node);
        problem
    }

    /// No changes means no fix.
    pub fn with_fix(mut self, title: String, changes: Vec<Change>) -> Self {
        self.fixes.extend((!changes.is_empty()).then_some((title, changes)));
        self
    }

    /// Offers to give a node another value.
    pub fn with_value(self, node: Node, text: &str) -> Self {
        let change = edit::replace(node, Literal::str(text));
        self.with_fix(format!("Change to {}", shorten(text, 60)), Vec::from_iter(change))
    }

    /// Offers to write `text` in place of a piece of a scalar.
    pub fn with_replacement(self, place: Place, text: &str) -> Self {
        self.with_fix(format!("Change to {}", shorten(text, 60)), vec![Change { place, text: text.to_owned() }])
    }
}
