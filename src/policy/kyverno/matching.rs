//! A rule's `match` and `exclude`.

use crate::policy::request::Request;
use crate::policy::scalars::wildcard_matches;
use crate::policy::value::Value;
use crate::policy::verdict::{Truth, all, any, not};

pub const USER_KEYS: [&str; 3] = ["roles", "clusterRoles", "subjects"];

/// The filters under `any` or `all`. In the older form, the block itself is the only one.
pub fn filters(block: &Value) -> &[Value] {
    let listed = [block.get("any"), block.get("all")].into_iter().find(|it| !it.items().is_empty());
    listed.map_or(std::slice::from_ref(block), Value::items)
}

/// The patterns for the group, the version, the kind and the subresource in a text such as `apps/v1/Deployment`.
pub fn kind_selector(written: &str) -> [&str; 4] {
    if !written.contains(['/', '.']) {
        return ["*", "*", written, ""];
    }
    let mut parts: Vec<&str> = written.split('/').collect();
    let last = parts.pop().unwrap_or_default();
    parts.extend(last.split('.'));
    let is_version = |it: &str| it == "*" || it.strip_prefix('v').is_some_and(|it| it.starts_with(char::is_numeric));
    match parts[..] {
        ["*", "*"] => ["*"; 4],
        ["*", subresource] if !subresource.contains(char::is_uppercase) => ["*", "*", "*", subresource],
        [version, kind] if is_version(version) => ["*", version, kind, ""],
        [kind, subresource] => ["*", "*", kind, subresource],
        [version, kind, subresource] if is_version(version) => ["*", version, kind, subresource],
        [group, version, kind] => [group, version, kind, ""],
        [group, version, kind, subresource] => [group, version, kind, subresource],
        _ => [""; 4],
    }
}

pub fn is_of_kind(written: &str, request: &Request) -> bool {
    let [group, version, kind, subresource] = kind_selector(written);
    wildcard_matches(kind, &request.kind)
        && wildcard_matches(group, &request.group)
        && wildcard_matches(version, &request.version)
        && (wildcard_matches(subresource, &request.subresource) || request.subresource == "ephemeralcontainers")
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Match,
    Exclude,
    Exception,
}

pub fn matches(rule: &Value, request: &Request) -> Truth {
    match block_fits(rule.get("match"), request, Purpose::Match) {
        Ok(false) => Ok(false),
        matches => all([matches, not(block_fits(rule.get("exclude"), request, Purpose::Exclude))]),
    }
}

pub fn matches_exception(block: &Value, request: &Request) -> Truth {
    block_fits(block, request, Purpose::Exception)
}

fn block_fits(block: &Value, request: &Request, purpose: Purpose) -> Truth {
    block.get("any").known()?;
    block.get("all").known()?;
    let each = filters(block).iter().map(|filter| fits(filter, request, purpose));
    if block.get("any").is_empty() { all(each) } else { any(each) }
}

fn fits(filter: &Value, request: &Request, purpose: Purpose) -> Truth {
    let (resources, kinds) = (filter.get("resources"), filter.at("resources.kinds"));
    if !kinds.certain()?.is_empty() && !kinds.texts().any(|it| is_of_kind(it, request)) {
        return Ok(false);
    }
    // A test that names no user matches any, and excludes none.
    let has_user = USER_KEYS.iter().any(|key| !filter.get(key).is_empty());
    let asks_for_user = has_user && !(purpose == Purpose::Match && request.user.is_null());
    if !asks_for_user && resources.children().all(Value::is_empty) {
        return Ok(false);
    }
    let is_namespace = request.is_for("Namespace");
    let parts = resources.entries().filter(|(_, wanted)| !wanted.is_empty()).map(|(key, wanted)| {
        wanted.certain()?;
        match key {
            "operations" if purpose != Purpose::Exception => Ok(wanted.texts().any(|it| it == request.operation)),
            "name" => request.has_name(|name| wildcard_matches(wanted.text(), name)),
            "names" => request.has_name(|name| wanted.texts().any(|it| wildcard_matches(it, name))),
            "namespaces" => request.is_in(wanted),
            "annotations" => has_annotations(wanted, request.subject().at("metadata.annotations")),
            "selector" => request.has_labels(wanted),
            "namespaceSelector" if is_namespace => Ok(purpose == Purpose::Exception),
            "namespaceSelector" => request.namespace_has_labels(wanted),
            _ => Ok(true),
        }
    });
    all(parts.chain([if asks_for_user { is_from(filter, &request.user) } else { Ok(true) }]))
}

fn has_annotations(wanted: &Value, annotations: &Value) -> Truth {
    annotations.known()?;
    all(wanted.entries().map(|(key, value)| {
        let namesakes = annotations.entries().filter(|(name, _)| wildcard_matches(key, name));
        any(namesakes.map(|(_, found)| Ok(wildcard_matches(value.text(), found.known()?.text()))))
    }))
}

fn is_from(filter: &Value, user: &Value) -> Truth {
    let name = user.known()?.at("userInfo.username").text();
    let has_role = |key: &str| {
        filter.get(key).is_empty() || filter.get(key).texts().any(|it| user.get(key).texts().any(|own| own == it))
    };
    let is_subject = |subject: &Value| {
        let wanted = subject.get("name").text();
        match subject.get("kind").text() {
            "ServiceAccount" => {
                wildcard_matches(&format!("system:serviceaccount:{}:{wanted}", subject.get("namespace").text()), name)
            }
            "Group" => user.at("userInfo.groups").texts().any(|it| wildcard_matches(wanted, it)),
            _ => wildcard_matches(wanted, name),
        }
    };
    let subjects = filter.get("subjects").items();
    Ok(has_role("roles") && has_role("clusterRoles") && (subjects.is_empty() || subjects.iter().any(is_subject)))
}
