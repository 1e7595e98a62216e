use super::examples::deployment;
use crate::diagnostics::prelude::*;
use crate::kube::placement::terms::{self, self_exclusions};
use crate::kube::{GroupKind, must_surge};

pub static RULE: Rule = Rule {
    id: "single-node-claim",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::FromAbsence],
    summary: "A claim for one node or one pod, under several replicas or a rolling update.",
    why: "A `ReadWriteOnce` volume is attached to one node, so a second pod starts only if it lands there too. That is \
          advice, unless several nodes are known that suit the pod. With `ReadWriteOncePod`, or an anti-affinity that keeps the pods apart, it never starts.",
    example: Example::file(
        deployment!("", "      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"),
        deployment!("  strategy: {type: Recreate}\n", "      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"),
    )
    .beside("apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}"),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    if !matches!(cx.object.kind(), "Deployment" | "StatefulSet" | "ReplicaSet" | "ReplicationController") {
        return;
    }
    for volume in pod.spec.get("volumes").items() {
        let node = volume.at("persistentVolumeClaim.claimName");
        let is_replaced = |template: Node| template.at("metadata.name").same_value(volume.get("name"));
        let Some(name) = node.str() else { continue };
        if cx.object.spec().get("volumeClaimTemplates").items().any(is_replaced) {
            continue;
        }
        let Value::Known(claim) = cx.scope.resolve(GroupKind::built_in("PersistentVolumeClaim"), None, name) else {
            continue;
        };
        let modes = claim.object.spec().get("accessModes");
        let (mode, Some(replicas)) = (modes.item(0), cx.scope.replicas()) else { continue };
        let is_pinned =
            pod.spec.get("nodeName").is_set() || pod.spec.get("nodeSelector").get("kubernetes.io/hostname").is_set();
        let apart =
            self_exclusions(cx.object, pod).find(|term| term.get("matchLabelKeys").is_absent() || replicas.max > 1);
        let (reach, is_certain) = match mode.text() {
            _ if modes.len() != 1 || !modes.is_certain() => continue,
            "ReadWriteOncePod" => ("serves one pod", true),
            "ReadWriteOnce" if apart.is_some() => ("serves one node, and the anti-affinity keeps the pods apart", true),
            "ReadWriteOnce" if !is_pinned => ("serves one node", false),
            _ => continue,
        };
        let unless = if is_certain { "" } else { " unless it lands on the same node" };
        let (outcome, fix) = match () {
            () if replicas.max > 1 => (
                format!(
                    "a second replica cannot start{unless}. Give each its own claim, with a StatefulSet's `volumeClaimTemplates`"
                ),
                None,
            ),
            () if must_surge(cx.object, replicas.stated) => (
                format!("a rollout's new pod waits for ever for the old one{unless}. Use the `Recreate` strategy"),
                recreate(cx.object.spec()),
            ),
            () => continue,
        };
        let is_likely = is_certain || may_land_elsewhere(cx, pod, claim.object.spec());
        let diagnostic = cx.report(&RULE, node, format!("Claim {} {reach}, so {outcome}.", code(name)));
        diagnostic.related(mode, "its access mode").offer(fix);
        if !is_likely {
            diagnostic.severity = Severity::Info;
        }
    }
}

/// Whether several known nodes suit the pod, and nothing in view keeps it on that of its volume.
fn may_land_elsewhere<'a>(cx: &Context<'a>, pod: &Pod<'a>, claim: Node) -> bool {
    let class = claim.get("storageClassName").text().to_lowercase();
    let may_be_local =
        !claim.get("volumeName").is_absent() || ["local", "hostpath", "lvm"].iter().any(|it| class.contains(it));
    if may_be_local || !terms::affinity(pod).is_empty() {
        return false;
    }
    // A pool with no count has as many nodes as are needed.
    let suitable = cx.scope.machines().into_iter().filter(|it| it.suits(pod).is_ok());
    suitable.map(|it| it.count().unwrap_or(2).min(2)).sum::<i64>() > 1
}

fn recreate(spec: Node) -> Option<Fix> {
    let strategy = Literal::map([("type", Literal::str("Recreate"))]);
    let change = match spec.get("strategy") {
        written if written.is_written() => edit::replace(written, strategy),
        _ => edit::insert_before(spec.get("template"), "strategy", strategy),
    };
    Fix::new("Use the Recreate strategy", change)
}
