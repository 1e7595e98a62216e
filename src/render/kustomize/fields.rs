//! Reaching into objects by Kustomize's field paths, such as `spec/template/spec/containers/image`.

use super::resource::Resource;
use crate::yaml::{Draft, Kind, MAX_DEPTH};

/// Visits each value at `path`, going through every item of the lists on the way.
///
/// Given `filler`, a map is put wherever a step is missing, and originates where `filler` does.
pub fn each(draft: &mut Draft, path: &str, filler: Option<&Draft>, visit: &mut dyn FnMut(&mut Draft)) {
    if draft.kind() == Kind::Seq {
        return draft.items_mut().into_iter().flatten().for_each(|item| each(item, path, filler, visit));
    }
    if path.is_empty() {
        return visit(draft);
    }
    let slash = path.match_indices('/').map(|(at, _)| at).find(|at| !path[..*at].ends_with('\\'));
    let (step, rest) = slash.map_or((path, ""), |at| (&path[..at], &path[at + 1..]));
    let (key, is_list) = step.strip_suffix("[]").map_or((step, false), |key| (key, true));
    let key = if key.contains('\\') { &key.replace("\\/", "/") } else { key };
    if let Some(filler) = filler
        && !is_list
        && !draft.get_mut(key).is_some_and(|it| it.is_set())
    {
        let mut map = filler.map();
        if draft.is_open() {
            map.open();
        }
        draft.set(key, map);
    }
    if let Some(child) = draft.get_mut(key).filter(|it| it.is_set()) {
        each(child, rest, filler, visit);
    }
}

/// [`each`], for those of the `fieldSpecs` that are for this object.
pub fn each_specified(
    resource: &mut Resource,
    specs: &[Draft],
    filler: Option<&Draft>,
    visit: &mut dyn FnMut(&mut Draft),
) {
    for spec in specs {
        let path = spec.text_of("path").trim_start_matches('/');
        if !path.is_empty() && path.matches('/').count() < MAX_DEPTH && is_for(spec, resource) {
            let filler = if spec.get("create").is_true() { filler } else { None };
            each(resource.draft_mut(), path, filler, visit);
        }
    }
}

/// Whether an entry of `fieldSpecs` is for the kind of this object.
pub fn is_for(spec: &Draft, resource: &Resource) -> bool {
    let (group, version) = resource.group_and_version();
    let own = [("group", group), ("version", version), ("kind", resource.kind())];
    own.iter().all(|(key, own)| ["", own].contains(&spec.text_of(key)))
}

/// The path to the pod template of a built-in workload, with a slash after it.
pub fn pod_template(resource: &Resource) -> Option<&'static str> {
    Some(match resource.kind() {
        "Pod" => "",
        "PodTemplate" => "template/",
        "Deployment" | "ReplicaSet" | "ReplicationController" | "StatefulSet" | "DaemonSet" | "Job" => "spec/template/",
        "CronJob" => "spec/jobTemplate/spec/template/",
        _ => return None,
    })
}
