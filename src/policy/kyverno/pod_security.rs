//! A rule's `podSecurity`: a Pod Security Standard, less the controls that it or an exception excludes.

use super::Run;
use crate::kube::pod_security::{Control, Level, Standard, Violation, pinned_version};
use crate::phrase::code;
use crate::policy::images::pod_in;
use crate::policy::scalars::wildcard_matches;
use crate::policy::value::{Origin, Value};
use crate::policy::verdict::{Stop, Verdict};
use crate::yaml::{Node, Stream};

/// What an exclusion is compared with.
struct Offence<'t> {
    control: &'static str,
    /// Such as `spec.containers[*].securityContext.privileged`.
    field: String,
    /// Empty where the field is missing.
    value: &'t str,
    /// `None` for a field of the pod itself.
    image: Option<&'t str>,
    node: Node<'t>,
}

pub fn verdict(run: &Run) -> Result<Option<Verdict>, Stop> {
    if run.request.operation == "DELETE" {
        return Ok(None);
    }
    let settings = run.rule.body.at("validate.podSecurity").certain()?;
    let pod = pod_in(&run.request.object, &run.request.kind)
        .ok_or(Stop::Error("it asks for the pod of a kind that has none"))?;
    let level = Level::named(settings.get("level").text()).ok_or(Stop::Error("it names no level"))?;
    let version = pinned_version(settings.get("version").str().unwrap_or("latest"), run.request.kubernetes);
    let standard = Standard { level, version: version.ok_or(Stop::Error("its version cannot be read"))? };
    // The standards are checked on nodes, and a mutated pod has none yet.
    let stream = Stream::parse_serially(std::path::Path::new("").into(), &pod.to_json().to_string());
    let root = stream.documents()[0].tree.root();
    let mut offences: Vec<Offence> =
        standard.violations(root).iter().flat_map(|it| offences(it, level, root)).collect();
    exclude(&mut offences, settings.get("exclude").items().iter());
    if offences.is_empty() {
        return Ok(Some(Verdict::Pass));
    }
    exclude(&mut offences, run.exempted.iter().copied());
    if offences.is_empty() {
        return Ok(Some(Verdict::Skip));
    }
    let breach = |offence: &Offence| {
        let field = offence.field.rsplit_once("[*].").map_or(&*offence.field, |(_, rest)| rest);
        let message = format!("{} breaks the control {} of `{}`", code(field), code(offence.control), level.name());
        run.breach(origin(offence.node, pod, run), message)
    };
    offences.dedup_by_key(|it| (it.node, it.field.clone()));
    Ok(Some(Verdict::Fail(offences.iter().map(breach).collect())))
}

/// Kyverno runs the baseline checks beside the restricted ones, so a `hostPath` breaks two controls there.
fn offences<'t>(violation: &Violation<'t>, level: Level, root: Node<'t>) -> Vec<Offence<'t>> {
    let Violation { node, owner, control } = *violation;
    let is_seccomp = node.path_from(root).contains("seccomp");
    let (controls, missing): (&[&'static str], &str) = match control {
        Control::HostNamespace => (&["Host Namespaces"], ""),
        Control::HostProcess => (&["HostProcess"], ""),
        Control::HostPort => (&["Host Ports"], ""),
        Control::ProbeHost => (&["Host Probes"], ""),
        Control::Privileged => (&["Privileged Containers"], ""),
        Control::AddedCapability => (&["Capabilities"], "capabilities.add"),
        Control::DropAll => (&["Capabilities"], "capabilities.drop"),
        Control::Volume if level == Level::Baseline => (&["HostPath Volumes"], ""),
        Control::Volume if node.name() == "hostPath" => (&["HostPath Volumes", "Volume Types"], ""),
        Control::Volume => (&["Volume Types"], ""),
        Control::Sysctl => (&["Sysctls"], ""),
        Control::SeLinux => (&["SELinux"], ""),
        Control::ProcMount => (&["/proc Mount Type"], ""),
        Control::Profile | Control::ProfileAnnotation if is_seccomp => (&["Seccomp"], ""),
        Control::Profile | Control::ProfileAnnotation => (&["AppArmor"], ""),
        Control::RootUser => (&["Running as Non-root user"], ""),
        Control::NonRoot => (&["Running as Non-root"], "runAsNonRoot"),
        Control::Escalation => (&["Privilege Escalation"], "allowPrivilegeEscalation"),
        Control::Seccomp => (&["Seccomp"], "seccompProfile.type"),
    };
    let path = match missing {
        "" => node.path_from(root),
        _ => format!("{}.securityContext.{missing}", owner.path_from(root)),
    };
    let mut field = String::new();
    for character in path.chars().filter(|it| *it != '"') {
        if !character.is_ascii_digit() {
            field.push(character);
        } else if !field.ends_with('*') {
            field.push('*');
        }
    }
    let value = if node.is_map() { node.get("path").text() } else { node.text() };
    let image = (owner != root.get("spec")).then(|| owner.get("image").text());
    controls.iter().map(|control| Offence { control, field: field.clone(), value, image, node }).collect()
}

fn exclude<'v>(offences: &mut Vec<Offence>, exclusions: impl Iterator<Item = &'v Value>) {
    for exclusion in exclusions {
        let lists = |key: &str, text: &str| exclusion.get(key).texts().any(|it| wildcard_matches(it, text));
        let is_about = |offence: &Offence| {
            exclusion.get("controlName").text() == offence.control
                && exclusion.get("restrictedField").str().is_none_or(|it| it == offence.field)
                && (exclusion.get("values").is_empty() || offence.value.is_empty() || lists("values", offence.value))
        };
        if !exclusion.get("images").is_empty() {
            offences.retain(|it| !(is_about(it) && it.image.is_some_and(|image| lists("images", image))));
            continue;
        }
        offences.retain(|it| !(is_about(it) && it.image.is_none()));
        // Kyverno puts one empty container in place of the pod's, and so excuses the first that lacks a field.
        let lacks_it = |it: &Offence| is_about(it) && it.field.starts_with("spec.containers") && !it.node.is_set();
        if let Some(position) = offences.iter().position(lacks_it) {
            offences.remove(position);
        }
    }
}

/// Where the value is written that `node` is a copy of, or else the nearest one above it.
fn origin(node: Node, pod: &Value, run: &Run) -> Origin {
    let mut steps: Vec<Node> = [node].into_iter().filter(|it| it.is_written()).chain(node.ancestors()).collect();
    steps.pop();
    let (mut value, mut found) = (pod, None);
    for step in steps.into_iter().rev() {
        value = step.position().and_then(|at| value.items().get(at)).unwrap_or(value.get(step.name()));
        found = run.variables.trail.in_object(value).or(found);
    }
    found
}
