use super::role;
use crate::diagnostics::prelude::*;
use crate::kube::rbac::{self, Resource, VERBS};
use crate::schema::is_built_in_group;

pub static RULE: Rule = Rule {
    id: "rbac-grants-nothing",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A rule of a role in which no combination of group, resource and verb grants anything.",
    why: "The server stores any words, and requests are then forbidden. It is advice where the rule may be meant for \
          another cluster: for an API that has been removed, a resource that is like no known one, or one that another \
          rule, or a ClusterRole beside it, grants.",
    example: Example::file(
        role!("{apiGroups: [''], resources: [deployments], verbs: [get]}"),
        role!("{apiGroups: [apps], resources: [deployments], verbs: [get]}"),
    ),
    check: Check::Object(check),
};

/// A rule with more combinations than this is not looked at.
const MOST_COMBINATIONS: usize = 400;

/// Why a group and a resource grant nothing with any of the rule's verbs.
struct Fault<'a> {
    node: Node<'a>,
    reason: String,
    meant: Option<String>,
    severity: Severity,
}

impl<'a> Fault<'a> {
    fn new(node: Node<'a>, reason: String, meant: Option<&str>) -> Self {
        Self { node, reason, meant: meant.map(str::to_owned), severity: Severity::Warning }
    }

    fn doubtful(node: Node<'a>, reason: String) -> Self {
        Self { severity: Severity::Info, ..Self::new(node, reason, None) }
    }
}

fn group_name(group: &str) -> String {
    if group.is_empty() { "the core group, `\"\"`".to_owned() } else { format!("the group {}", code(group)) }
}

/// `None` if it may grant something.
fn fault<'a>(cx: &Context, group: Node<'a>, resource: Node<'a>, verbs: Node<'a>) -> Option<Fault<'a>> {
    let (name, plural) = (group.text(), resource.text().split('/').next()?);
    let is_custom = !is_built_in_group(name) && !name.contains('/');
    let defined = if is_custom { cx.scope.custom_resources_in(name) } else { Vec::new() };
    let members = || Resource::built_in().iter().chain(&defined).filter(|it| it.group == name);
    if let Some(found) = members().find(|it| it.plural == plural) {
        return misuse(cx, found, resource, verbs, is_custom);
    }
    let is_cluster_wide = |it: &Resource| !verbs.items().any(|verb| it.is_in_reach_of_role(verb.text()));
    if plural == "*"
        && cx.object.kind() == "Role"
        && !is_custom
        && members().next().is_some()
        && members().filter(|it| !it.is_newer_than(cx.version)).all(is_cluster_wide)
    {
        let reason = format!(
            "Nothing in {} has a namespace, so it needs a ClusterRole and a ClusterRoleBinding.",
            group_name(name)
        );
        return Some(Fault::new(resource, reason, None));
    }
    if name == "*" || (plural == "*" && (is_custom || members().next().is_some())) {
        return if is_custom { None } else { unknown_verbs(verbs) };
    }
    let by_kind = members().find(|it| it.kind.eq_ignore_ascii_case(plural)).map(|it| it.plural.as_str());
    // Not all of a custom group's CRDs need be in view, so a name that is merely like one may be right.
    let is_slip = |near: &&str| !is_custom || strsim::osa_distance(near, plural) == 1;
    let home = Resource::built_in().iter().find(|it| it.plural == plural);
    let near = by_kind.or_else(|| phrase::nearest(plural, members().map(|it| it.plural.as_str())).filter(is_slip));
    if let Some(near) = near
        && home.is_none()
    {
        let meant = resource.text().replacen(plural, near, 1);
        return Some(Fault::new(
            resource,
            format!("There is no resource {}. Did you mean {}?", code(plural), code(near)),
            Some(&meant),
        ));
    }
    match home {
        _ if is_custom => None,
        None if plural == "podsecuritypolicies" => {
            Some(Fault::doubtful(resource, "PodSecurityPolicy was removed in 1.25.".to_owned()))
        }
        Some(home) => {
            let reason = format!("{} are in {}, not {}.", code(plural), group_name(&home.group), code(name));
            Some(Fault::new(group, reason, Some(&home.group)))
        }
        None if name.contains('/') || name == "v1" || name == "core" => {
            let meant = name.split_once('/').map_or("", |(group, _)| group);
            Some(Fault::new(group, format!("There is no group {}. Write {}.", code(name), code(meant)), Some(meant)))
        }
        None => Some(Fault::doubtful(resource, format!("Kubernetes has no {} in {}.", code(plural), group_name(name)))),
    }
}

fn misuse<'a>(
    cx: &Context,
    found: &Resource,
    resource: Node<'a>,
    verbs: Node<'a>,
    is_custom: bool,
) -> Option<Fault<'a>> {
    // Any component may ask about a subresource of its own making, so only a near miss is one.
    let part = resource
        .text()
        .split_once('/')
        .map(|(_, part)| part)
        .filter(|part| !found.subresources().any(|it| it == *part));
    if let Some(near) = part.and_then(|part| phrase::nearest(part, found.subresources())) {
        let meant = format!("{}/{near}", found.plural);
        return Some(Fault::new(
            resource,
            format!("There is no {}. Did you mean {}?", code(resource.text()), code(&meant)),
            Some(&meant),
        ));
    }
    let is_in_reach =
        |verb: Node| found.is_in_reach_of_role(verb.text()) || (is_custom && !VERBS.contains(&verb.text()));
    if cx.object.kind() == "Role" && !verbs.items().any(is_in_reach) {
        let reason = format!(
            "{} are in no namespace, so they need a ClusterRole and a ClusterRoleBinding.",
            code(&found.plural)
        );
        let roles = cx.scope.deployed(kube::GroupKind::built_in("ClusterRole"), "");
        let rules = roles.iter().flat_map(|it| it.object.root().get("rules").items());
        // Every authenticated user may review their own access.
        let is_spare = found.plural.starts_with("selfsubject")
            || rules.flat_map(|it| it.get("resources").items()).any(|it| it.same_value(resource));
        return Some(if is_spare { Fault::doubtful(resource, reason) } else { Fault::new(resource, reason, None) });
    }
    // An operator may ask about verbs of its own on its resources.
    if is_custom || found.kind.is_empty() {
        return None;
    }
    unknown_verbs(verbs)
}

fn unknown_verbs(verbs: Node) -> Option<Fault> {
    let is_known = |verb: &str| verb == "*" || VERBS.contains(&verb) || rbac::is_special_verb(verb);
    let verb = verbs.items().next()?;
    if verbs.items().any(|it| is_known(it.text())) {
        return None;
    }
    let reason =
        format!("{} is not a verb. The verbs are {}.", code(verb.text()), phrase::list(VERBS.map(code), "and"));
    Some(Fault::new(verb, reason, phrase::nearest(verb.text(), VERBS)))
}

/// Why the rule grants nothing, if it certainly does not.
fn verdict<'a>(cx: &Context, rule: Node<'a>) -> Option<Fault<'a>> {
    let [groups, resources, verbs] = ["apiGroups", "resources", "verbs"].map(|key| rule.get(key));
    let is_word = |it: Node| it.str().is_some_and(|text| !text.contains(['$', '<', '{']));
    let is_plain = [groups, resources, verbs].iter().all(|list| !list.is_empty() && list.items().all(is_word));
    if !rule.is_certain() || !is_plain || groups.len() * resources.len() > MOST_COMBINATIONS {
        return None;
    }
    let pairs = groups.items().flat_map(|group| resources.items().map(move |resource| (group, resource)));
    let faults: Vec<Fault> = pairs.map(|(group, resource)| fault(cx, group, resource, verbs)).collect::<Option<_>>()?;
    // A fault in the right group says more than that another group is the wrong one.
    faults.into_iter().min_by_key(|it| (it.severity, it.node.parent() == Some(groups)))
}

/// Whether a rule names a built-in resource, or all resources, under a group that has it.
fn grants(rule: Node, resource: &str) -> bool {
    let lists = |key: &str, word: &str| rule.get(key).items().any(|it| it.text() == word || it.text() == "*");
    let mut homes =
        Resource::built_in().iter().filter(|it| resource.split('/').next() == Some(it.plural.as_str())).peekable();
    lists("resources", resource) && (homes.peek().is_none() || homes.any(|it| lists("apiGroups", &it.group)))
}

fn check(cx: &mut Context) {
    // A template may choose between the two kinds of role.
    if !rbac::is_role(cx.object) || cx.object.is_template() {
        return;
    }
    let rules: Vec<_> = cx.object.root().get("rules").items().map(|rule| (rule, verdict(cx, rule))).collect();
    for (rule, fault) in &rules {
        let Some(Fault { node, reason, meant, severity }) = fault else { continue };
        let is_granted = |resource: Node| {
            let mut sound = rules.iter().filter(|(_, fault)| fault.is_none());
            sound.any(|(other, _)| grants(*other, resource.text()))
        };
        let (granted, missing): (Vec<Node>, Vec<Node>) = rule.get("resources").items().partition(|it| is_granted(*it));
        // A role that names both the old group and the new one keeps the old rule for old clusters.
        let is_for_old_clusters = node.text() == "extensions" && !granted.is_empty();
        let is_spare = node.parent() == Some(rule.get("apiGroups")) && (missing.is_empty() || is_for_old_clusters);
        let fix = meant.as_ref().and_then(|meant| {
            Fix::new(format!("Change to {}", code(meant).replace('`', "")), edit::replace(*node, Literal::str(meant)))
        });
        let diagnostic = cx.report(&RULE, *node, format!("This rule grants nothing. {reason}")).offer(fix);
        diagnostic.severity = if is_spare { Severity::Info } else { *severity };
    }
}
