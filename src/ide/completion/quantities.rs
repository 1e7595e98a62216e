//! The names of resources, and units for their amounts.

use super::{Completion, CompletionKind, Replaces, Spot};
use crate::kube::{self, Dimension, Quantity};
use crate::schema::{Schema, Type};
use crate::yaml::Node;

const COMPUTE: &[&str] = &["cpu", "memory", "ephemeral-storage", "hugepages-2Mi", "hugepages-1Gi"];
const QUOTA: &[&str] = &[
    "requests.cpu",
    "requests.memory",
    "limits.cpu",
    "limits.memory",
    "requests.storage",
    "pods",
    "services",
    "configmaps",
    "secrets",
    "persistentvolumeclaims",
];

/// A custom resource's schema does not say which values are quantities.
fn is_requests_or_limits(map: Node) -> bool {
    matches!(map.name(), "requests" | "limits") && map.parent().is_some_and(|outer| outer.name() == "resources")
}

pub fn resource_names(spot: &Spot) -> Option<Vec<Completion>> {
    if spot.needs_dash {
        return None;
    }
    let map = spot.map?;
    let holds_quantities = spot.schema.and_then(Schema::other_keys).is_some_and(|it| it.ty() == Type::Quantity);
    if !holds_quantities && !is_requests_or_limits(map) {
        return None;
    }
    let (scope, outer) = (spot.scope.as_ref()?, map.parent()?);
    let is_storage = scope.schema_at(outer).and_then(Schema::name) == Some("VolumeResourceRequirements")
        || scope.object.built_in_kind() == "PersistentVolume"
        || outer.get("type").text() == "PersistentVolumeClaim";
    let names = match map.name() {
        "hard" => QUOTA,
        _ if is_storage => &["storage"],
        _ => COMPUTE,
    };
    let missing = names.iter().filter(|name| !map.get(name).is_written());
    Some(missing.map(|name| spot.key(name, Type::Quantity).detailed("quantity")).collect())
}

/// Whether a quantity is being typed.
fn is_amount(spot: &Spot) -> bool {
    if spot.map.is_some() {
        return false;
    }
    let Some(node) = spot.value else { return false };
    spot.schema.is_some_and(|it| it.ty() == Type::Quantity) || node.parent().is_some_and(is_requests_or_limits)
}

/// Usual amounts where nothing is typed, and units in place of one that does not exist, as in `512g`.
pub fn amounts(spot: &Spot) -> Option<Vec<Completion>> {
    if !is_amount(spot) {
        return None;
    }
    let (node, scope) = (spot.value?, spot.scope.as_ref()?);
    let site = kube::sites(scope.object, &scope.pods()).into_iter().find(|site| site.node == node);
    let dimension = site.map_or_else(|| Dimension::of(node.name()), |site| site.dimension());
    let number = spot.caret.typed.trim_end_matches(|it: char| it.is_ascii_alphabetic());
    if !number.chars().all(|it| it.is_ascii_digit() || it == '.') {
        return None;
    }
    let is_storage = site.map_or(node.name(), |site| site.resource).ends_with("storage");
    let endings: &[&str] = match (dimension, number) {
        (Dimension::Count, _) => return None,
        (Dimension::Cores, "") => &["100m", "250m", "500m"],
        (Dimension::Bytes, "") if is_storage => &["1Gi", "10Gi", "100Gi"],
        (Dimension::Bytes, "") => &["128Mi", "256Mi", "512Mi", "1Gi"],
        // `0.5m` is finer than Kubernetes counts.
        (Dimension::Cores, _) if number.contains('.') => return None,
        (Dimension::Cores, _) => &["m"],
        (Dimension::Bytes, _) if is_storage => &["Gi", "Mi", "Ti"],
        (Dimension::Bytes, _) if number.len() == 1 || number.contains('.') => &["Gi", "Mi"],
        (Dimension::Bytes, _) => &["Mi", "Gi"],
    };
    let replaces =
        if Quantity::parse(&spot.caret.word).is_some() { Replaces::Nothing } else { Replaces::StartOfChoice };
    let item = |end| spot.string(&format!("{number}{end}"), CompletionKind::Quantity).replacing(replaces);
    Some(endings.iter().map(item).collect())
}
