//! A `resources` block, with the values that defaulting adds to it.

use super::{Quantity, Value};
use crate::yaml::Node;

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Request,
    Limit,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Request, Self::Limit];

    pub fn key(self) -> &'static str {
        match self {
            Self::Request => "requests",
            Self::Limit => "limits",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Limit => "limit",
        }
    }

    pub fn other(self) -> Self {
        match self {
            Self::Request => Self::Limit,
            Self::Limit => Self::Request,
        }
    }
}

/// Where a value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AmountSource {
    Written,
    /// A request that copies its limit.
    Limit,
    LimitRange,
    /// A pod-level value that adds up its containers'.
    Containers,
}

#[derive(Clone, Copy)]
pub struct Amount<'a> {
    pub quantity: Quantity,
    /// Where the number is written, which for a default is not in the container.
    pub node: Node<'a>,
    pub source: AmountSource,
}

/// One resource list, such as `requests`.
#[derive(Clone, Default)]
pub struct Amounts<'a> {
    /// `None` stands for a value that cannot be read.
    entries: Vec<(&'a str, Option<Amount<'a>>)>,
    /// Whether it may hold more than `entries`.
    open: bool,
}

impl<'a> Amounts<'a> {
    pub fn read(node: Node<'a>) -> Self {
        if node.is_absent() || (node.tree().is_templated() && is_left_out(node)) {
            return Self::default();
        }
        if !node.is_map() {
            return Self { entries: Vec::new(), open: true };
        }
        let amount = |node: Node<'a>| {
            // The server decodes a null quantity as zero.
            let quantity = if node.is_absent() { Quantity::ZERO } else { Quantity::of(node)?.stored() };
            if !quantity.is_negative() && !node.is_conditional_in(node.tree().root()) {
                Some(Amount { quantity, node, source: AmountSource::Written })
            } else {
                None
            }
        };
        Self {
            entries: node.entries().map(|(name, node)| (name, amount(node))).collect(),
            open: node.may_gain_entries(),
        }
    }

    pub fn get(&self, name: &str) -> Value<Amount<'a>> {
        match self.entries.iter().find(|(known, _)| *known == name) {
            Some((_, Some(amount))) => Value::Known(*amount),
            None if !self.open => Value::Absent,
            _ => Value::Unknown,
        }
    }

    pub fn quantity(&self, name: &str) -> Value<Quantity> {
        self.get(name).map(|amount| amount.quantity)
    }

    /// Zero counts as absent, as it does for QoS and for cgroup limits.
    pub fn nonzero(&self, name: &str) -> Value<Quantity> {
        self.quantity(name).filter(|quantity| !quantity.is_zero())
    }

    pub fn known(&self) -> impl Iterator<Item = (&'a str, Amount<'a>)> + '_ {
        self.entries.iter().filter_map(|(name, amount)| Some((*name, (*amount)?)))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && !self.open
    }

    /// Sets `name` if it is absent.
    pub fn fill(&mut self, name: &'a str, value: Value<Amount<'a>>) {
        if self.get(name).is_absent() && !value.is_absent() {
            self.entries.push((name, value.known()));
        }
    }

    /// Takes in `other`. A name to which the two give different values becomes unknown.
    pub fn agree_with(&mut self, other: &Self) {
        for (name, amount) in &mut self.entries {
            let theirs = other.quantity(name);
            if !theirs.is_absent() && theirs.known() != amount.map(|it| it.quantity) {
                *amount = None;
            }
        }
        self.fill_from(other, AmountSource::Written);
    }

    /// Sets whatever is absent here and present in `defaults`.
    pub fn fill_from(&mut self, defaults: &Self, source: AmountSource) {
        for (name, amount) in &defaults.entries {
            self.fill(name, amount.map_or(Value::Unknown, |amount| Value::Known(Amount { source, ..amount })));
        }
        self.open |= defaults.open;
    }
}

#[derive(Clone)]
pub struct Resources<'a> {
    pub node: Node<'a>,
    pub requests: Amounts<'a>,
    pub limits: Amounts<'a>,
}

impl<'a> Resources<'a> {
    /// As written, before any defaulting.
    pub fn read(node: Node<'a>) -> Self {
        let side = |key| match () {
            () if is_left_out(node) => Amounts::default(),
            () if node.is_map() && !node.is_conditional_in(node.tree().root()) => Amounts::read(node.get(key)),
            () => Amounts { entries: Vec::new(), open: true },
        };
        Self { node, requests: side("requests"), limits: side("limits") }
    }

    pub fn side(&self, side: Side) -> &Amounts<'a> {
        match side {
            Side::Request => &self.requests,
            Side::Limit => &self.limits,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.limits.is_empty()
    }
}

/// Absent, missing from every branch of a template, or missing beside a half-typed line. Counting the last keeps
/// hints from flickering at each keystroke.
pub fn is_left_out(node: Node) -> bool {
    let tree = node.tree();
    let is_shown_whole = || match tree.is_templated() {
        true => node.parent().is_some_and(|parent| parent.is_map() && !parent.may_gain_entries()),
        false => tree.sources().any(|source| !source.broken_lines().is_empty()),
    };
    node.is_absent() || (!node.is_written() && is_shown_whole())
}
