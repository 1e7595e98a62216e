//! Whether the chosen version serves an object's `apiVersion` and `kind`.

use super::{missing_field, trial};
use crate::diagnostics::Diagnostic;
use crate::diagnostics::prelude::*;
use crate::kube::Version;
use crate::message::Message;
use crate::schema::{self, BuiltInKind, Removed};
use crate::workspace::Scope;

pub static UNKNOWN_KIND: Rule = Rule {
    id: "unknown-kind",
    severity: Severity::Error,
    enabled: true,
    traits: &[],
    summary: "A misspelt `kind`, or an `apiVersion` that does not have it.",
    why: "The server finds a type by `apiVersion` and `kind` together, and case matters. A kind that resembles \
          neither a built-in one nor one with a CRD in its group is taken for a custom resource, and is not reported.",
    example: Example::file(
        "apiVersion: v1\nkind: Configmap\nmetadata:\n  name: web",
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web",
    ),
    check: Check::Shared,
};

pub static REMOVED_API: Rule = Rule {
    id: "removed-api",
    severity: Severity::Error,
    enabled: true,
    traits: &[],
    summary: "An API version that the chosen Kubernetes version no longer serves.",
    why: "A beta API is removed some releases after its successor arrives. The fix is offered where the object \
          already has the shape that the successor needs.",
    example: Example::file(
        "apiVersion: rbac.authorization.k8s.io/v1beta1\nkind: Role\nmetadata:\n  name: web",
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata:\n  name: web",
    ),
    check: Check::Shared,
};

pub static DEPRECATED_API: Rule = Rule {
    id: "deprecated-api",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "An API version that is still served, but is deprecated in the chosen Kubernetes version or by its CRD.",
    why: "The server warns on every request for it, and a later upgrade may make the manifest fail.",
    example: Example::file(
        "apiVersion: v1\nkind: Endpoints\nmetadata:\n  name: web",
        "apiVersion: discovery.k8s.io/v1\nkind: EndpointSlice\nmetadata:\n  name: web\naddressType: IPv4",
    ),
    check: Check::Shared,
};

pub static MISSING_SCHEMA: Rule = Rule {
    id: "missing-schema",
    severity: Severity::Error,
    enabled: false,
    traits: &[],
    summary: "A kind that is not built in, and has no CRD available.",
    why: "Its fields cannot be checked. `podsight check --require-schemas` turns this on, so that nothing passes \
          unchecked; without it, such kinds are only counted.",
    example: Example::file(
        "apiVersion: example.com/v1\nkind: Pool\nmetadata:\n  name: web\nsize: 3",
        concat!(example_crd!("{type: integer}"), "size: 3"),
    ),
    check: Check::Shared,
};

/// Returns false if the server would not get as far as the object's fields.
pub fn check(cx: &mut Context) -> bool {
    let root = cx.object.root();
    let (api_node, kind_node) = (root.get("apiVersion"), root.get("kind"));
    if let Some(blank) = [kind_node, api_node].into_iter().find(|node| is_blank(*node)) {
        cx.report(&missing_field::RULE, blank, format!("{} is required, and cannot be empty.", code(blank.name())));
        return false;
    }
    let (Some(api_version), Some(kind)) = (api_node.str(), kind_node.str()) else { return false };
    if let Some(found) = cx.object.known_kind() {
        return built_in(cx, api_node, found);
    }
    let crds = cx.scope.definitions(cx.object.group(), kind);
    if !crds.is_empty() {
        return custom(cx, api_node, &crds);
    }
    if cx.scope.borrowed_schema().is_some() {
        return true;
    }
    match Removed::find(api_version, kind) {
        Some(old) => removed(cx, api_node, old.since, old.same_meaning),
        None => misspelt(cx, api_node, kind_node),
    }
    false
}

fn is_blank(node: Node) -> bool {
    node.is_absent() || node.str() == Some("")
}

fn built_in(cx: &mut Context, node: Node, kind: &BuiltInKind) -> bool {
    let (label, versions) = (format_args!("`{}` {}", kind.api_version(), kind.name()), kind.versions);
    if cx.version > versions.until {
        removed(cx, node, Version(versions.until.0 + 1), false);
    } else if cx.version < versions.since {
        let problem = format!("{label} arrives in Kubernetes {}, after {}.", versions.since, cx.version);
        redirect(cx, &UNKNOWN_KIND, node, problem, false);
    } else if kind.name() == "Endpoints" && cx.version.since(33) {
        let message =
            format!("{label} is deprecated since Kubernetes 1.33. Use a `discovery.k8s.io/v1` EndpointSlice.");
        cx.report(&DEPRECATED_API, node, message);
    } else if let Some(since) = kind.deprecated_since(cx.version) {
        let mut problem = match versions.until {
            Version::NEWEST => format!("{label} is deprecated since Kubernetes {since}."),
            until => {
                format!("{label} is deprecated since Kubernetes {since}, and is removed in {}.", Version(until.0 + 1))
            }
        };
        if let Some(successor) = BuiltInKind::successor(kind.name(), kind.group(), cx.version)
            && successor.versions.since > Version::OLDEST
        {
            problem += &format!(" Its replacement needs {} or later.", successor.versions.since);
        }
        // Few clusters run the newest version, so what it alone deprecates is advice until a setting names that version.
        let is_assumed = since == Version::NEWEST && !cx.scope.settings.is_version_given;
        let diagnostic = redirect(cx, &DEPRECATED_API, node, problem, false);
        if is_assumed {
            diagnostic.severity = Severity::Info;
        }
    }
    versions.contains(cx.version)
}

fn removed(cx: &mut Context, node: Node, since: Version, same_meaning: bool) {
    let mut problem = format!("`{}` {} was removed in Kubernetes {since}.", node.text(), cx.object.kind());
    if cx.object.kind() == "PodSecurityPolicy" {
        problem += " Use Pod Security Admission, through a Namespace's `pod-security.kubernetes.io/enforce` label.";
    }
    redirect(cx, &REMOVED_API, node, problem, same_meaning);
}

/// Reports `problem` and names the API version to use. There is a fix if nothing else has to change.
fn redirect<'c>(
    cx: &'c mut Context,
    rule: &'static Rule,
    node: Node,
    problem: String,
    is_safe: bool,
) -> &'c mut Diagnostic {
    let Some(successor) = BuiltInKind::successor(cx.object.kind(), cx.object.group(), cx.version) else {
        return cx.report(rule, node, problem);
    };
    let api_version = successor.api_version();
    let changes = trial(cx, successor.schema(cx.version));
    match changes.iter().find(|it| it.severity == Severity::Error) {
        Some(first) => {
            let count = changes.iter().filter(|it| it.severity == Severity::Error).count();
            let fields = if count == 1 { String::new() } else { format!("{count} fields, starting with ") };
            let mut message = Message::from(format!("{problem} Use `{api_version}`, and also change {fields}"));
            message.append(&first.field.quoted());
            message += ": ";
            message.append(&first.message);
            let diagnostic = cx.report(rule, node, message);
            diagnostic.related.push((first.place.clone(), "the first of them".into()));
            diagnostic
        }
        None => {
            let fix = Fix::new(format!("Change to {api_version}"), edit::replace(node, Literal::str(api_version)));
            cx.report(rule, node, format!("{problem} Write `{api_version}`.")).offer(fix.map(|it| it.safe_if(is_safe)))
        }
    }
}

/// What is wrong with an `apiVersion` and `kind` that were surely meant for a known kind.
enum Slip<'a> {
    ApiVersion,
    Kind { meant: &'a str },
}

impl<'a> Slip<'a> {
    fn of(scope: &Scope<'a>) -> Option<Self> {
        let (object, version) = (scope.object, scope.version);
        let (api_version, kind, group) = (object.api_version(), object.kind(), object.group());
        let is_built_in = schema::is_built_in_group(group);
        let is_near = |it: &BuiltInKind| is_built_in || strsim::osa_distance(it.group(), group) <= 1;
        if BuiltInKind::named(kind).any(|it| it.stored && is_near(it)) {
            return Some(Self::ApiVersion);
        }
        if !is_built_in {
            return near_custom_kind(scope).map(|meant| Self::Kind { meant });
        }
        let siblings = BuiltInKind::all().filter(|it| it.api_version() == api_version && it.versions.contains(version));
        phrase::nearest(kind, siblings.map(BuiltInKind::name)).map(|meant| Self::Kind { meant })
    }
}

/// The kind, among those with a CRD in the object's group, that the object's kind is a slip of the finger for.
///
/// The group may have more kinds than are in view, and siblings are often alike: `TCPRoute` and `TLSRoute`,
/// `Bucket` and `BucketV2`. So only one edit is allowed, and none that
/// involves a capital or a digit.
fn near_custom_kind<'a>(scope: &Scope<'a>) -> Option<&'a str> {
    let written = scope.object.kind();
    let initials = |kind: &str| kind.chars().filter(|it| !it.is_ascii_lowercase()).collect::<String>();
    let is_slip_for = |kind: &&str| {
        kind.eq_ignore_ascii_case(written)
            || (kind.len() > 4 && strsim::osa_distance(kind, written) == 1 && initials(kind) == initials(written))
    };
    let crds = scope.definitions_in(scope.object.group());
    crds.into_iter().filter_map(|crd| crd.spec().at("names.kind").str()).find(is_slip_for)
}

fn misspelt(cx: &mut Context, api_node: Node, kind_node: Node) {
    let (api_version, kind) = (code(api_node.text()), kind_node.text());
    match Slip::of(cx.scope) {
        None => {}
        Some(Slip::ApiVersion) => {
            redirect(cx, &UNKNOWN_KIND, api_node, format!("{api_version} has no {kind}."), false);
        }
        Some(Slip::Kind { meant }) => {
            let fix = Fix::new(format!("Change to {meant}"), edit::replace(kind_node, Literal::str(meant)));
            cx.report(&UNKNOWN_KIND, kind_node, format!("{api_version} has no kind {}. Write `{meant}`.", code(kind)))
                .offer(fix.map(|fix| fix.safe_if(meant.eq_ignore_ascii_case(kind))));
        }
    }
}

/// Whether the object's fields go unchecked, with no other finding to say so.
pub fn lacks_schema(scope: &Scope) -> bool {
    let (api_version, kind) = (scope.object.api_version(), scope.object.kind());
    let is_unnamed = || ["apiVersion", "kind"].iter().any(|key| is_blank(scope.object.root().get(key)));
    if scope.schema().is_some() || is_unnamed() || Removed::find(api_version, kind).is_some() {
        return false;
    }
    match scope.definitions(scope.object.group(), kind)[..] {
        [] => Slip::of(scope).is_none(),
        ref crds => !is_unserved(api_version.rsplit('/').next().unwrap_or_default(), crds),
    }
}

pub fn require_schema(cx: &mut Context) {
    if lacks_schema(cx.scope) {
        let (api_version, kind) = (cx.object.root().get("apiVersion"), cx.object.root().get("kind"));
        let message = format!(
            "There is no schema for {} in {}. Run `podsight pull`, or add its CRD to the workspace.",
            code(kind.text()),
            code(api_version.text())
        );
        cx.report(&MISSING_SCHEMA, kind, message);
    }
}

fn is_unserved(version: &str, crds: &[&kube::Object]) -> bool {
    let mut definitions = crds.iter().map(|crd| crd.definition());
    definitions.all(|it| it.is_complete && it.version(version).is_none_or(|version| !version.served))
}

fn custom(cx: &mut Context, node: Node, crds: &[&kube::Object]) -> bool {
    let name = node.text().rsplit('/').next().unwrap_or_default();
    let is_refused = is_unserved(name, crds);
    let is_deprecated = crds.iter().all(|crd| crd.definition().version(name).is_some_and(|version| version.deprecated));
    if is_refused || is_deprecated {
        let (rule, verb) = if is_refused { (&UNKNOWN_KIND, "does not serve") } else { (&DEPRECATED_API, "deprecates") };
        let mut message = format!("The CRD of {} {verb} {}.", code(cx.object.kind()), code(name));
        let current = crds[0].definition().versions.iter().filter(|it| it.served && !it.deprecated);
        match phrase::list(current.map(|it| code(&it.name)), "or") {
            choices if choices.is_empty() => {}
            choices => message += &format!(" Use {choices}."),
        }
        cx.report(rule, node, message).related(crds[0].spec().get("versions"), "the versions of the CRD");
    }
    !is_refused
}
