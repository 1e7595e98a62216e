//! What a pod or its account is allowed to do. The wording comes from `describe`.

use crate::describe::{network, permissions, pod_security};
use crate::ide::View;
use crate::kube::{GroupKind, Pod};
use crate::yaml::Node;

/// The pod of whose `spec` this is the key, or of a field at `path` in it or in one of its containers.
fn pod_at<'v, 'a>(view: &'v View<'a>, node: Node<'a>, path: &str) -> Option<&'v Pod<'a>> {
    let holds = |pod: &&Pod| {
        let holders = pod.containers.iter().map(|it| it.node).chain([pod.spec]);
        holders.map(|it| it.at(path)).chain([pod.spec]).any(|it| it == node.value())
    };
    view.pods.iter().find(holds).filter(|pod| node.is_key() && view.scope.object.pod_template() == Some(pod.template))
}

pub fn pod_security<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    pod_security::summary(view.scope, pod_at(view, node, "securityContext")?)
}

pub fn reachability<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    pod_at(view, node, "ports").and_then(|_| network::summary(view.scope))
}

pub fn permissions<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let (object, value) = (view.scope.object, node.value());
    if object.built_in_kind() == "ServiceAccount" {
        let is_about = value == object.root().at("metadata.name") || node == object.root().get("kind");
        return is_about.then(|| permissions::of_account(view.scope));
    }
    view.pods.iter().find(|pod| pod.spec.get("serviceAccountName") == value)?;
    let account = view.scope.resolve(GroupKind::built_in("ServiceAccount"), None, value.str()?).known()?;
    Some(permissions::of_account(&account))
}
