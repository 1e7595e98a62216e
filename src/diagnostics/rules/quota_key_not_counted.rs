use super::examples::object;
use crate::diagnostics::prelude::*;
use crate::kube::{Counted, Quota};

pub static RULE: Rule = Rule {
    id: "quota-key-not-counted",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A key in a quota that the server accepts, and never counts anything for.",
    why: "Of an extended resource only `requests.NAME` is counted. An object count needs the plural and the group, as \
          in `count/deployments.apps`. Any other key stays at zero, and limits nothing.",
    example: Example::file(
        object!("v1", "ResourceQuota", "  hard: {limits.example.com/gpu: 2}"),
        object!("v1", "ResourceQuota", "  hard: {requests.example.com/gpu: 2}"),
    ),
    check: Check::Object(check),
};

fn check(cx: &mut Context) {
    let Some(Quota(quota)) = Quota::of(cx.object) else { return };
    let hard = quota.spec().get("hard");
    // The server refuses an unknown key that has no slash.
    for (key, node) in hard.entries().filter(|(key, _)| key.contains('/') && Counted::read(key).is_absent()) {
        let is_extended = !key.starts_with("count/") && !key.contains(".storage.k8s.io/");
        let meant = is_extended.then(|| format!("requests.{}", key.trim_start_matches("limits.")));
        let meant = meant.filter(|it| hard.get(it).is_absent());
        let advice = meant.as_ref().map(|it| format!(" Write {}.", code(it))).unwrap_or_default();
        let message = format!("A quota counts nothing for {}, so this limits nothing.{advice}", code(key));
        cx.report(&RULE, node.key(), message).offer(meant.and_then(|it| fixes::change_to(node.key(), &it)));
    }
}
