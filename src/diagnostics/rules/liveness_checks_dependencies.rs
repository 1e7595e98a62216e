use super::liveness_same_as_readiness;
use crate::diagnostics::prelude::*;
use crate::kube::{Probe, ProbeKind};

pub static RULE: Rule = Rule {
    id: "liveness-checks-dependencies",
    severity: Severity::Info,
    enabled: true,
    traits: &[Trait::HoldsInCustomResources],
    summary: "A liveness path that looks like a readiness or dependency check.",
    why: "If the path fails when a database is down, an outage there restarts every pod here, which fixes nothing. \
          Liveness should ask only whether this process is stuck.",
    example: Example::container(
        "livenessProbe:\n  httpGet: {path: /health/db, port: 80}",
        "livenessProbe:\n  httpGet: {path: /health/live, port: 80}",
    ),
    check: Check::Probe(check),
};

const TELLING_WORDS: &[&str] = &["ready", "readyz", "readiness", "db", "database", "deep", "dependencies", "deps"];

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>, probe: Probe<'a>) {
    let node = probe.node.at("httpGet.path");
    if probe.kind != ProbeKind::Liveness {
        return;
    }
    let Some(path) = node.str() else { return };
    let last = path.split('?').next().unwrap_or(path).trim_end_matches('/').rsplit(['/', '-', '_']).next();
    let is_covered =
        liveness_same_as_readiness::short_budget(container).is_some() && cx.is_on(&liveness_same_as_readiness::RULE);
    if last.is_some_and(|word| TELLING_WORDS.contains(&word.to_ascii_lowercase().as_str())) && !is_covered {
        let message = format!(
            "{} looks like a readiness or dependency check. As liveness, an outage elsewhere restarts every pod. \
             Use a path that checks only this process.",
            code(path)
        );
        cx.report(&RULE, node, message);
    }
}
