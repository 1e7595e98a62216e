//! What only the builds of all deployers together can show: patches that do nothing, and objects with two owners.

use rustc_hash::FxHashMap;

use super::Deployer;
use crate::kube::Object;
use crate::model::Problem;
use crate::phrase::code;
use crate::render::build::Build;
use crate::render::deploy::rules;
use crate::render::kustomize::rules::MATCHES_NOTHING;
use crate::render::{Plan, Reader};
use crate::yaml::Place;

pub fn check(reader: Reader, deployers: &[(Deployer, Plan)]) -> Vec<Problem> {
    // A chart is rendered only when it is asked about.
    let without_charts = deployers.iter().filter(|(_, plan)| !plan.has_chart());
    let builds: Vec<_> = without_charts.map(|(deployer, plan)| (deployer, reader.build(plan))).collect();
    idle_patches(&builds).chain(shared_objects(&builds)).collect()
}

/// A parent may hand one patch to all of its children, and it need only select something in one.
fn idle_patches(builds: &[(&Deployer, &Build)]) -> impl Iterator<Item = Problem> {
    let mut is_used = FxHashMap::<&Place, bool>::default();
    for (place, selects) in builds.iter().flat_map(|(_, build)| &build.targets) {
        *is_used.entry(place).or_default() |= selects;
    }
    let message =
        "No object that this patch reaches has the version, kind, name and labels of its `target`, so it does nothing.";
    let idle = is_used.into_iter().filter(|(_, is_used)| !is_used);
    idle.map(move |(place, _)| Problem::new(&MATCHES_NOTHING, place.clone(), message.to_owned()))
}

fn shared_objects(builds: &[(&Deployer, &Build)]) -> Vec<Problem> {
    let (mut owners, mut problems) = (FxHashMap::default(), Vec::new());
    for &(deployer, build) in builds {
        let members = build.unit.members().filter(|it| !it.is_fragment);
        for object in members.map(|it| &*it.object).filter(|it| can_be_fought_over(it)) {
            let key = (&build.unit.cluster, object.group_kind(), object.namespace(), object.name());
            let (first, earlier) = *owners.entry(key).or_insert((deployer, object));
            let is_same_deployer = first.object.label() == deployer.object.label()
                && first.object.namespace() == deployer.object.namespace();
            if is_same_deployer {
                continue;
            }
            let message = format!(
                "Both {} and {} deploy {}, so each undoes the other's changes, and pruning either deletes it. Leave it to one.",
                code(&first.object.label()),
                code(&deployer.object.label()),
                code(&object.label())
            );
            let names = [object, earlier].map(|it| it.root().at("metadata.name"));
            for (own, other) in [(0, 1), (1, 0)] {
                let mut problem = Problem::at(&rules::TWO_OWNERS, names[own], message.clone());
                problem.related.extend(
                    (names[0].place() != names[1].place()).then(|| (names[other].mark(), "the other copy".to_owned())),
                );
                problem.related.extend(
                    [first, deployer].map(|it| (it.object.root().at("metadata.name").mark(), "an owner".to_owned())),
                );
                problem.found_in.push(build.unit.id.clone());
                problems.push(problem);
            }
        }
    }
    problems
}

/// Whether two that apply it would clash, and it is certain which object it is.
fn can_be_fought_over(object: &Object) -> bool {
    let metadata = object.root().get("metadata");
    let is_shared_on_purpose = ["annotations", "labels"].iter().any(|key| {
        let marks = metadata.get(key);
        marks.get("kustomize.toolkit.fluxcd.io/ssa").is_set() || marks.get("argocd.argoproj.io/hook").is_set()
    });
    let is_placed = object.namespace().is_some() || object.group_kind().is_namespaced() == Some(false);
    metadata.get("name").str().is_some() && is_placed && !is_shared_on_purpose
}
