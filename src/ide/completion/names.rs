//! Names and labels that are declared in the workspace.

use super::{Completion, CompletionKind, Replaces, Snippet, Spot};
use crate::kube::{self, Object, Referent};
use crate::yaml::Style;

pub fn declared(spot: &Spot) -> Option<Vec<Completion>> {
    if spot.map.is_some() {
        return None;
    }
    let (node, scope) = (spot.value?, spot.scope.as_ref()?);
    let reference =
        kube::reference::with_those_by_shape(scope.object, &scope.pods()).into_iter().find(|it| it.node == node)?;
    let detail = match reference.referent {
        Referent::Object { kind, .. } => kind.name.to_owned(),
        Referent::Key { kind, name } => format!("key of {kind}/{}", name.text()),
        Referent::Volume(_) => "volume".to_owned(),
        Referent::ScaledContainer | Referent::OwnContainer(_) => "container".to_owned(),
        _ => "port".to_owned(),
    };
    let names = scope.choices(&reference).into_iter().map(|choice| choice.text()).filter(|name| !name.is_empty());
    Some(names.map(|name| spot.string(name, CompletionKind::Name).detailed(&detail)).collect())
}

/// A workload's selector gets the labels of its own pods, and any other those of the workloads beside it, from its own
/// file first.
pub fn labels(spot: &Spot) -> Option<Vec<Completion>> {
    let (scope, node) = (spot.scope.as_ref()?, spot.node);
    let map = node.parent()?;
    let is_selector = match map.name() {
        "selector" => matches!(scope.object.built_in_kind(), "Service" | "ReplicationController"),
        "matchLabels" => match map.parent()?.name() {
            "selector" => !map.ancestors().any(|it| it.name() == "volumeClaimTemplates"),
            name => matches!(name, "podSelector" | "labelSelector"),
        },
        _ => false,
    };
    if !is_selector || scope.object.built_in_kind() == "PersistentVolumeClaim" {
        return None;
    }
    let mut workloads: Vec<&Object> =
        if scope.object.pod_template().is_some() { vec![scope.object] } else { scope.workloads_beside().collect() };
    let is_elsewhere = |workload: &Object| workload.root().place().file != *spot.analysis.file.path();
    workloads.sort_by_cached_key(|it| (is_elsewhere(it), it.name() != scope.object.name(), scope.position(it)));
    let mut items = Vec::new();
    for workload in workloads {
        let labels = workload.pod_template().into_iter().flat_map(|template| template.at("metadata.labels").entries());
        for (key, value) in labels.filter(|(_, value)| value.is_scalar()) {
            let item = match spot.map {
                None if key == node.name() => spot.string(value.text(), CompletionKind::Name),
                None => continue,
                Some(_) if map.get(key).is_written() => continue,
                Some(_) if spot.caret.has_colon => spot.string(key, CompletionKind::Name),
                Some(_) => {
                    let written = spot.caret.writer().string(value.text(), Style::Plain, spot.caret.context);
                    let pair = Snippet::text(&format!("{}: {written}", spot.caret.string(key)));
                    Completion::new(format!("{key}: {}", value.text()), CompletionKind::Name, pair)
                        .replacing(Replaces::KeyWithoutColon)
                }
            };
            items.push(item.detailed(workload.label()));
        }
    }
    Some(items)
}
