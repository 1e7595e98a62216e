//! The plan of a Flux Kustomization.

use super::artifact::Artifact;
use super::installation::Installation;
use crate::kube::GroupKind;
use crate::model::Gap;
use crate::render::deploy::Context;
use crate::render::deploy::repository::below;
use crate::render::kustomize::Amendments;
use crate::render::variables::Variables;
use crate::render::{Plan, Source, Step};
use crate::vfs::Entry;

pub fn plan(cx: &Context) -> Plan {
    let (deployer, mut plan) = (cx.deployer, cx.empty_plan());
    let flux = Installation::of(cx);
    match source(cx, &flux, &mut plan) {
        Ok(source) => plan.sources.push(source),
        Err(gap) => plan.skip(gap),
    }
    if let Some(variables) = variables(cx, &flux) {
        plan.problems.extend(variables.invalid_names());
        plan.steps.push(Step::Substitute(variables));
    }
    if !deployer.lacks_parent {
        plan.steps.push(Step::RequireNamespace);
    }
    plan.steps.extend(deployer.draft_if_set(deployer.object.spec().get("commonMetadata")).map(Step::AddMetadata));

    let metadata = deployer.draft(deployer.object.root().get("metadata"));
    let mut owner = metadata.map();
    for key in ["name", "namespace"].into_iter().filter(|key| metadata.get(key).is_set()) {
        owner.set(&format!("kustomize.toolkit.fluxcd.io/{key}"), metadata.get(key));
    }
    plan.steps.push(Step::MarkOwner(owner));
    plan
}

fn source(cx: &Context, flux: &Installation, plan: &mut Plan) -> Result<Source, Gap> {
    let (deployer, spec) = (cx.deployer, cx.deployer.object.spec());
    let artifact = Artifact::of(cx, spec.get("sourceRef"))?;
    let folder =
        artifact.folder(cx, spec.get("path"), plan).ok_or_else(|| Gap::unexplained(spec.get("path").mark()))?;
    let Artifact { root, tracking, left_out, .. } = artifact;
    let mut amendments = Amendments {
        namespace: deployer.draft_if_set(spec.get("targetNamespace")),
        prefix: deployer.draft_if_set(spec.get("namePrefix")),
        suffix: deployer.draft_if_set(spec.get("nameSuffix")),
        patches: deployer.draft(spec.get("patches")).items(),
        images: deployer.draft(spec.get("images")).items(),
        merges_images: flux.is_at_least(9),
        left_out,
        ..Amendments::default()
    };
    for entry in spec.get("components").items() {
        let is_missing = below(&root, &folder, entry.text()).is_some_and(|it| cx.reader.entry(&it) == Entry::Missing);
        if !(is_missing && spec.get("ignoreMissingComponents").bool() == Some(true)) {
            amendments.components.push((deployer.draft(entry), cx.folder(entry, Some(&folder), tracking, plan)));
        }
    }
    Ok(Source::Kustomize { folder, at: Some(deployer.draft(spec.get("path"))), amendments: Box::new(amendments) })
}

/// The variables of `postBuild`. `None` where Flux replaces nothing, since there is no variable at all.
fn variables(cx: &Context, flux: &Installation) -> Option<Variables> {
    let deployer = &cx.deployer.object;
    let (settings, mut all) = (deployer.spec().get("postBuild"), Variables::default());
    for entry in settings.get("substituteFrom").items() {
        let kind = entry.get("kind").text();
        match cx.catalog.find(GroupKind::built_in(kind), deployer.namespace(), entry.get("name").text()) {
            Some(source) if source.kind() == kind => {
                for key in ["data", "stringData"] {
                    all.add(source, source.root().get(key), kind == "Secret");
                }
            }
            _ => all.is_open = true,
        }
    }
    all.add(deployer, settings.get("substitute"), false);
    all.is_open |= !settings.get("substituteFrom").is_certain() || settings.is_unknown() || settings.is_open();
    all.is_open |= cx.deployer.lacks_parent || has_variable_webhook(cx);
    all.is_strict = flux.gate("StrictPostBuildSubstitutions").unwrap_or(flux.is_at_least(9));
    (!all.is_empty() || settings.get("substituteStrategy").text() == "Always").then_some(all)
}

/// Whether the repository installs the add-on that gives variables to every Kustomization as the server admits it.
fn has_variable_webhook(cx: &Context) -> bool {
    let mut releases = cx.written.of_kind(GroupKind::new("helm.toolkit.fluxcd.io", "HelmRelease"));
    releases.any(|it| it.name.ends_with("kustomize-mutating-webhook"))
}
