//! The plan of an Application.

use super::stop::{Stop, refuse};
use super::{lifecycle, source};
use crate::render::deploy::Context;
use crate::render::deploy::context::Tracking;
use crate::render::{Plan, Step};
use crate::yaml::Node;

pub fn plan(cx: &Context) -> Plan {
    let (spec, mut plan) = (cx.deployer.object.spec(), cx.empty_plan());
    plan.lifecycle = Some(lifecycle::of_application(cx).into());
    if let Err(stop) = check_destination(spec).and_then(|()| check_refs(spec)) {
        stop.add_to(cx, &mut plan);
        return plan;
    }
    for entry in sources(spec) {
        // One that only lends its files to the others deploys nothing.
        let is_empty = |key: &str| entry.get(key).text().is_empty() && !entry.get(key).is_unknown();
        if has_several_sources(spec) && !is_empty("ref") && is_empty("path") && is_empty("chart") {
            continue;
        }
        match source::follow(cx, entry, &mut plan) {
            Ok(source) => plan.sources.push(source),
            Err(stop) => stop.add_to(cx, &mut plan),
        }
    }
    let namespace = spec.at("destination.namespace");
    if !namespace.text().is_empty() {
        plan.steps.push(Step::DefaultNamespace(cx.deployer.draft(namespace)));
    }
    plan.steps.push(Step::KeepLast);
    plan
}

/// What the source hydrator commits is what its `drySource` builds to.
pub fn sources(spec: Node<'_>) -> Vec<Node<'_>> {
    if has_several_sources(spec) {
        return spec.get("sources").items().collect();
    }
    Vec::from_iter([spec.at("sourceHydrator.drySource"), spec.get("source")].into_iter().find(|it| it.is_set()))
}

/// Whether it has a list of sources, even if that has one entry.
pub fn has_several_sources(spec: Node) -> bool {
    !spec.get("sources").is_empty() && !spec.get("sourceHydrator").is_set()
}

/// Whether something with a `repoURL` and this revision is this repository.
pub fn tracking(cx: &Context, source: Node, revision: Node) -> Tracking {
    let text = revision.text().trim_start_matches("refs/heads/");
    let is_commit = text.len() >= 7 && text.bytes().all(|it| it.is_ascii_hexdigit());
    let is_version =
        text.trim_start_matches(['v', '>', '<', '=', '~', '^']).starts_with(|it: char| it.is_ascii_digit());
    let is_pinned = is_commit || is_version || text.starts_with("refs/tags/");
    match text {
        _ if is_pinned || !cx.is_this_repository(source.get("repoURL").text()) => Tracking::Elsewhere,
        "" | "HEAD" | "main" | "master" => Tracking::ThisBranch,
        _ => Tracking::OtherBranch,
    }
}

fn check_destination(spec: Node) -> Result<(), Stop> {
    let [name, server] = ["destination.name", "destination.server"].map(|path| spec.at(path));
    if [name, server].iter().all(|it| it.str().is_some_and(|text| !text.is_empty())) {
        return refuse(
            name,
            "A destination has a `name` or a `server`, and Argo CD refuses one with both. Remove one.",
        );
    }
    Ok(())
}

fn check_refs(spec: Node) -> Result<(), Stop> {
    let names: Vec<Node> = sources(spec).into_iter().map(|it| it.get("ref")).collect();
    if names.len() > 1 {
        for (at, node) in names.iter().enumerate() {
            let Some(name) = node.str().filter(|it| !it.is_empty()) else { continue };
            if !name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it)) {
                return refuse(*node, "A `ref` may have only letters, digits, `_` and `-`.");
            }
            if names[..at].iter().any(|it| it.text() == name) {
                return refuse(*node, "Another source has this `ref`, so Argo CD builds none of them. Rename one.");
            }
        }
    }
    Ok(())
}
