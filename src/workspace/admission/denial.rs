//! A rule that an object does not meet or that has no result, and the words for that.

use std::sync::Arc;

use crate::kube::Object;
use crate::message::Message;
use crate::phrase::{self, code};
use crate::policy::{Action, Breach, Doubt, Policy, computed, node_in};
use crate::yaml::{Node, NodeId, Tree};

const LONGEST_MESSAGE: usize = 300;

/// A rule that the object, or one of its Pods, does not meet.
#[derive(Clone)]
pub struct Denial {
    pub policy: Arc<Policy>,
    /// Empty for a policy that has no rules.
    pub rule: String,
    pub action: Action,
    /// Whether the policy may be for another cluster.
    pub is_remote: bool,
    pub is_for_pods: bool,
    /// Whether the rule is written for Pods, and was generated for this workload.
    pub(super) is_generated: bool,
    pub breach: Breach,
    /// The object as the rule saw it. The origins of the breach lie in it.
    pub(super) tree: Arc<Tree>,
    /// The nodes of the breach's inputs.
    pub(super) inputs: Vec<(Arc<Tree>, NodeId)>,
}

impl Denial {
    /// Such as "Policy `team` refuses this".
    pub fn heading(&self) -> String {
        let verb = match self.action {
            Action::Refuse if self.is_remote => "would refuse",
            Action::Refuse => "refuses",
            Action::Warn => "warns of",
            Action::Report => "reports",
            Action::Log => "audits",
        };
        format!("Policy {} {verb} {}", code(self.policy.name()), if self.is_for_pods { "its Pods" } else { "this" })
    }

    /// The policy's own message, on one line and with a full stop.
    pub fn reason(&self) -> Message {
        let sentence = |text: &str| {
            let line = match Vec::from_iter(text.split_whitespace()).join(" ") {
                line if line.is_empty() => format!("its rule {} denies it", code(&self.rule)),
                line => phrase::shorten(&line, LONGEST_MESSAGE),
            };
            if line.ends_with(['.', '!', '?', '…']) { line } else { line + "." }
        };
        computed::message(sentence(&self.breach.message), sentence(&self.breach.stand_in), self.inputs.clone())
    }

    /// The node to underline in `object`, which a later mutation may have made from the one that the rule saw.
    pub fn subject<'a>(&self, object: &'a Object) -> Node<'a> {
        let root = object.root();
        let in_later_tree = || {
            let seen = node_in(&self.tree, self.breach.at)?;
            root.descendants().find(|it| it.origin() == seen.origin() && it.name() == seen.name())
        };
        match node_in(object.tree(), self.breach.at).or_else(in_later_tree) {
            // An item of a list, such as a container, is known by its name.
            Some(item) if item.position().is_some() && item.get("name").is_scalar() => item.get("name"),
            Some(node) if node != root => node,
            _ => root.get("metadata"),
        }
    }

    pub(super) fn is_of_rule(&self, policy: &Policy, rule: &str) -> bool {
        self.policy.kind == policy.kind && self.policy.name() == policy.name() && self.rule == rule
    }
}

/// A policy that applies, but has no result.
#[derive(Clone)]
pub struct Skip {
    pub policy: Arc<Policy>,
    pub doubt: Doubt,
    /// The error that it ends in, if that is the doubt.
    pub(super) error: Option<&'static str>,
}

impl Skip {
    /// Goes on from the name of the policy.
    pub fn reason(&self) -> String {
        match self.error {
            Some(error) => format!("{} ({error})", self.doubt.reason()),
            None => self.doubt.reason().to_owned(),
        }
    }
}
