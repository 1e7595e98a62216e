use std::fmt;

use serde::Serialize;

use super::{CPU, Container, MEMORY, Pod, Quantity, Resources, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum QosClass {
    Guaranteed,
    Burstable,
    BestEffort,
}

impl fmt::Display for QosClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// How one resource falls short of Guaranteed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shortfall {
    NothingSet,
    NoLimit { request: Quantity },
    Unequal { request: Quantity, limit: Quantity },
}

pub struct Gap<'p, 'a> {
    /// `None` for pod-level resources.
    pub container: Option<&'p Container<'a>>,
    pub resources: &'p Resources<'a>,
    pub resource: &'static str,
    pub shortfall: Shortfall,
}

pub struct Qos<'p, 'a> {
    pub class: QosClass,
    /// All that stands between the pod and Guaranteed.
    pub gaps: Vec<Gap<'p, 'a>>,
}

impl<'a> Pod<'a> {
    /// The class, if it is the same whatever the unknown values are.
    pub fn qos(&self) -> Option<Qos<'_, 'a>> {
        let blocks: Vec<(Option<&Container>, &Resources)> = match &self.own {
            Some(own) => vec![(None, own)],
            None => self.containers.iter().map(|container| (Some(container), &container.resources)).collect(),
        };
        let mut unknown = self.own.is_none() && !self.complete;
        if unknown && self.spec.tree().is_templated() {
            return None;
        }
        let (mut gaps, mut any_set) = (Vec::new(), false);
        for (container, resources) in blocks {
            for resource in [CPU, MEMORY] {
                let (request, limit) = (resources.requests.nonzero(resource), resources.limits.nonzero(resource));
                any_set |= request.known().is_some() || limit.known().is_some();
                unknown |= request.is_unknown() || limit.is_unknown();
                let shortfall = match (request.or(Quantity::ZERO), limit) {
                    // An operator may fill in what a lone block leaves out.
                    _ if self.is_fragment() && (request.is_absent() || limit.is_absent()) => continue,
                    (Some(request), Value::Absent) if request.is_zero() => Shortfall::NothingSet,
                    (Some(request), Value::Absent) => Shortfall::NoLimit { request },
                    (Some(request), Value::Known(limit)) if request != limit => Shortfall::Unequal { request, limit },
                    _ => continue,
                };
                gaps.push(Gap { container, resources, resource, shortfall });
            }
        }
        let class = match (any_set, gaps.is_empty(), unknown) {
            (true, false, _) => QosClass::Burstable,
            (_, _, true) => return None,
            (true, true, false) => QosClass::Guaranteed,
            (false, _, false) => QosClass::BestEffort,
        };
        Some(Qos { class, gaps })
    }
}
