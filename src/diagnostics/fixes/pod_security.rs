//! The one fix that makes a pod meet a Pod Security Standard.

use super::super::Fix;
use crate::kube::pod_security::{Control, Level, Violation};
use crate::yaml::edit::{self, Literal};
use crate::yaml::{Change, Node};

/// The user that distroless images run as.
const NON_ROOT_USER: i64 = 65532;

pub fn comply(spec: Node, level: Level, violations: &[Violation]) -> Option<Fix> {
    let mut changes = Vec::new();
    // Insertions at one point are joined in this order, so the deeper ones come first.
    for violation in violations {
        changes.extend(amend(violation, violations)?);
    }
    for own in violations.chunk_by(|a, b| a.owner == b.owner) {
        changes.extend(add(own[0].owner, own.iter().filter_map(container_setting).collect())?);
    }
    let mut shared: Vec<_> = violations.iter().filter_map(pod_setting).collect();
    shared.sort_by(|a, b| a.0.cmp(&b.0));
    shared.dedup();
    changes.extend(add(spec, shared)?);

    let mut distinct: Vec<Change> = Vec::new();
    for change in changes {
        let (doc, span) = (change.place.doc, change.place.span);
        let collides =
            |it: &Change| it.place.doc == doc && it.place.span.start < span.end && span.start < it.place.span.end;
        if !distinct.contains(&change) {
            distinct.iter().all(|it| !collides(it)).then_some(())?;
            distinct.push(change);
        }
    }
    let loses_volume = violations.iter().any(|it| it.control == Control::Volume);
    let loss = if loses_volume { ", with emptyDir for its forbidden volumes" } else { "" };
    Fix::new(format!("Make the pod meet {}{loss}", level.name()), distinct)
}

fn flag(value: bool) -> Literal {
    Literal::Raw(value.to_string())
}

/// The changes to what is written.
fn amend(violation: &Violation, all: &[Violation]) -> Option<Vec<Change>> {
    let node = violation.node;
    let is_kept = |item: &Node| !all.iter().any(|it| it.node == *item || it.node == item.get("name"));
    let without_offenders = |collection: Node| {
        let kept = match collection.is_seq() {
            true => Literal::Seq(collection.items().filter(is_kept).map(Literal::of).collect()),
            false => {
                let entries = collection.entries().filter(|(_, value)| is_kept(value));
                Literal::Map(entries.map(|(key, value)| (key.to_owned(), Literal::of(value))).collect())
            }
        };
        edit::replace(collection, kept)
    };
    let change = match violation.control {
        _ if node.is_absent() => return Some(Vec::new()),
        Control::HostNamespace | Control::HostProcess | Control::Privileged | Control::Escalation => {
            edit::replace(node, flag(false))
        }
        Control::NonRoot => edit::replace(node, flag(true)),
        Control::RootUser => edit::replace(node, Literal::int(NON_ROOT_USER)),
        Control::ProcMount => edit::replace(node, Literal::str("Default")),
        Control::Profile | Control::Seccomp => edit::replace(node, Literal::str("RuntimeDefault")),
        Control::ProfileAnnotation => edit::replace(node, Literal::str("runtime/default")),
        Control::HostPort | Control::ProbeHost => edit::remove(node),
        Control::AddedCapability | Control::SeLinux => without_offenders(node.parent()?),
        Control::Sysctl => without_offenders(node.parent()?.parent()?),
        Control::DropAll => edit::replace(node, Literal::Seq(vec![Literal::str("ALL")])),
        Control::Volume => {
            return Some(vec![
                edit::replace(node.key(), Literal::str("emptyDir"))?,
                edit::replace(node, Literal::map([]))?,
            ]);
        }
    };
    Some(vec![change?])
}

fn container_setting(violation: &Violation) -> Option<(String, Literal)> {
    let (key, value) = match violation.control {
        Control::Escalation => ("allowPrivilegeEscalation", flag(false)),
        Control::DropAll => ("capabilities", Literal::map([("drop", Literal::Seq(vec![Literal::str("ALL")]))])),
        _ => return None,
    };
    violation.node.is_absent().then(|| (key.to_owned(), value))
}

fn pod_setting(violation: &Violation) -> Option<(String, Literal)> {
    let (key, value) = match violation.control {
        Control::NonRoot => ("runAsNonRoot", flag(true)),
        Control::Seccomp => ("seccompProfile", Literal::map([("type", Literal::str("RuntimeDefault"))])),
        _ => return None,
    };
    violation.node.is_absent().then(|| (key.to_owned(), value))
}

fn add(owner: Node, settings: Vec<(String, Literal)>) -> Option<Vec<Change>> {
    match settings.is_empty() {
        true => Some(Vec::new()),
        false => edit::merge(owner, Literal::map([("securityContext", Literal::Map(settings))])),
    }
}
