//! Jobs that a chart installs as ordinary objects, and that its next version then cannot change.

use super::CHART_FILE;
use super::hooks::has_changing_name;
use crate::kube::Object;
use crate::model::lifecycle::{Applying, Force, Method};
use crate::model::{Member, Problem};
use crate::render::helm::rules;
use crate::render::{Plan, Reader};
use crate::yaml::Node;

/// Words of an action that prints something else in each release, each with what to call that.
const CHANGING: [(&str, &str); 4] = [
    (".Release.Revision", "the release's revision"),
    ("randAlphaNum", "a random value"),
    ("uuidv4", "a random value"),
    ("now", "the time"),
];

pub fn problems(reader: Reader, plan: &Plan, members: &[Member]) -> Vec<Problem> {
    let Some(lifecycle) = &plan.lifecycle else { return Vec::new() };
    let mut found = Vec::new();
    for member in members.iter().filter(|it| it.object.built_in_kind() == "Job") {
        let Some(provenance) = &member.history().chart else { continue };
        let is_patched = lifecycle.applying.of(member) == Applying::Always
            && lifecycle.force.of(member) == Force::Never
            && lifecycle.method.of(member) != Method::Replace;
        // Only its author can change a downloaded chart.
        if is_patched && !reader.is_foreign(provenance, member.object.tree().file()) {
            found.extend(blocks_upgrade(&member.object));
        }
    }
    found
}

/// Whether it is marked for some tool to run it anew. A chart may be meant for a tool that is not in view.
fn is_made_anew(job: &Object) -> bool {
    let annotations = job.root().at("metadata.annotations");
    let replaces = |(key, value): (&str, Node)| match key {
        "argocd.argoproj.io/sync-options" => ["Force=true", "Replace=true"].iter().any(|it| value.text().contains(it)),
        _ => ["/hook", "/force", "/update-strategy", "/versioned"].iter().any(|it| key.ends_with(it)),
    };
    annotations.is_open() || annotations.is_unknown() || annotations.entries().any(replaces)
}

/// What to call an origin, if the next release changes it.
fn changing(origin: Node) -> Option<&'static str> {
    if origin.tree().file().ends_with(CHART_FILE) {
        return match origin.name() {
            "version" => Some("the chart's `version`"),
            "appVersion" => Some("the chart's `appVersion`"),
            _ => None,
        };
    }
    if !origin.is_unknown() {
        return None;
    }
    let action = origin.tree().source().get(origin.span().range())?;
    let words = || action.split(|it: char| !it.is_alphanumeric() && it != '.');
    CHANGING.iter().find(|(word, _)| words().any(|it| it == *word)).map(|(_, name)| *name)
}

fn blocks_upgrade(job: &Object) -> Option<Problem> {
    let name = job.root().at("metadata.name");
    // The template may leave the Job out of an upgrade.
    let asks_for_state =
        |origin: Node| [".IsInstall", ".IsUpgrade", "lookup "].iter().any(|it| origin.tree().source().contains(it));
    if !job.spec().get("ttlSecondsAfterFinished").is_absent()
        || is_made_anew(job)
        || has_changing_name(job)
        || job.root().get("kind").origins().any(asks_for_state)
    {
        return None;
    }
    let mut values = job.pod_template()?.descendants().filter(|it| !it.is_map() && !it.is_seq());
    let (value, what) = values.find_map(|it| Some((it, it.origins().find_map(changing)?)))?;
    let message = format!(
        "This Job's pod template has {what}, and a Job's template cannot be changed, so an upgrade with another one fails \
         with \"field is immutable\". Make it a hook, or put `.Release.Revision` in its name."
    );
    let mut problem = Problem::at(&rules::JOB_BLOCKS_UPGRADE, name, message);
    let mut places = name.origins().chain(name.key().origins()).map(Node::mark);
    problem.place = places.find(|it| it.file == *job.tree().file()).unwrap_or(problem.place);
    problem.related.push((value.mark(), "this changes".to_owned()));
    Some(problem)
}
