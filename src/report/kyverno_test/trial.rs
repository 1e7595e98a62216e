//! Sends one of a test's resources through all of its policies.

use super::inputs::{Inputs, Resource};
use crate::kube::Version;
use crate::policy::{Kind, Origin, Outcome, Policy, Request, Surroundings, Value};
use crate::schema::BuiltInKind;

pub struct Trial<'a> {
    pub resource: &'a Resource,
    pub responses: Vec<Response<'a>>,
    /// The values that have gone into its mutations.
    pub inputs: Vec<Origin>,
}

/// What one policy does with the resource, either to mutate it or to validate it.
pub struct Response<'a> {
    pub policy: &'a Policy,
    pub outcomes: Vec<Outcome>,
    /// The resource afterwards.
    pub patched: Value,
}

#[derive(Clone, Copy)]
enum Phase {
    Mutate,
    Validate,
}

/// Unlike a cluster, the CLI is done with each family of policies before it goes on to the next.
const ORDER: [(Kind, Phase); 7] = [
    (Kind::Rules, Phase::Mutate),
    (Kind::Rules, Phase::Validate),
    (Kind::MutatingAdmissionPolicy, Phase::Mutate),
    (Kind::MutatingPolicy, Phase::Mutate),
    (Kind::ValidatingAdmissionPolicy, Phase::Validate),
    (Kind::ValidatingPolicy, Phase::Validate),
    (Kind::ImageValidatingPolicy, Phase::Validate),
];

pub fn run<'a>(inputs: &'a Inputs, resource: &'a Resource) -> Trial<'a> {
    let (mut object, mut responses) = (resource.value.clone(), Vec::<Response>::new());
    let mut of_mutations = Vec::new();
    for (kind, phase) in ORDER {
        for policy in inputs.policies.iter().filter(|it| it.kind == kind && it.faults.is_empty()) {
            let binds =
                |it: &&Policy| Some(it.kind) == kind.binding() && it.spec.get("policyName").text() == policy.name();
            let bindings: Vec<_> = inputs.policies.iter().map(|it| &**it).filter(binds).map(Some).collect();
            // The CLI also runs a policy of the server's own that has no binding.
            for binding in if bindings.is_empty() { vec![None] } else { bindings } {
                let mut request = request(inputs, resource, object.clone(), policy);
                let surroundings = Surroundings { cluster: inputs, exceptions: &inputs.exceptions, binding };
                let outcomes = match phase {
                    Phase::Mutate => policy.mutate(&mut request, surroundings),
                    Phase::Validate => policy.validate(&request, surroundings),
                };
                of_mutations.append(&mut request.inputs);
                if request.object.is_set() {
                    object = request.object;
                }
                responses.push(Response { policy, outcomes, patched: object.clone() });
            }
        }
        // All MutatingPolicies share one result.
        for response in responses.iter_mut().filter(|it| kind == Kind::MutatingPolicy && it.policy.kind == kind) {
            response.patched = object.clone();
        }
    }
    Trial { resource, responses, inputs: of_mutations }
}

fn request(inputs: &Inputs, resource: &Resource, mut object: Value, policy: &Policy) -> Request<'static> {
    let written = &resource.object;
    let mut given =
        if policy.kind == Kind::Rules { given(&inputs.values, policy, written.name()) } else { Value::default() };
    let operation = ["UPDATE", "DELETE"].into_iter().find(|it| given.get("").at("request.operation").text() == *it);
    let mut old_object = if operation.is_some() { object.clone() } else { Value::default() };
    if let Some(shared) = given.get_mut("").and_then(|it| it.get_mut("request")) {
        object.lay_over(&shared.remove("object").unwrap_or_default());
        old_object.lay_over(&shared.remove("oldObject").unwrap_or_default());
    }
    let mut request = Request {
        operation: operation.unwrap_or("CREATE"),
        group: written.group().into(),
        version: written.api_version().rsplit('/').next().unwrap_or_default().into(),
        kind: written.kind().into(),
        resource: written
            .known_kind()
            .map_or_else(|| BuiltInKind::plural(written.kind()), BuiltInKind::resource)
            .into(),
        subresource: "".into(),
        names: vec![written.name().to_owned()],
        namespace: resource.namespace().into(),
        namespace_object: inputs.namespace(resource.namespace()),
        object: if operation == Some("DELETE") { Value::default() } else { object },
        may_differ: false,
        inputs: Vec::new(),
        old_object,
        user: inputs.user.clone(),
        schema: written.known_kind().map(|it| it.schema(Version::NEWEST.clamp(it.versions.since, it.versions.until))),
        kubernetes: CLI_VERSION,
        given,
    };
    if policy.kind == Kind::Rules && !request.namespace.is_empty() {
        request.namespace_object.set_at(&["metadata", "name"], resource.namespace().into());
    }
    let mut subresources = inputs.values.get("subresources").items().iter();
    if let Some(found) = subresources.find(|it| it.at("subresource.kind").text() == written.kind()) {
        let (parent, name) = (found.get("parentResource"), found.at("subresource.name").text());
        let (resource, subresource) = name.split_once('/').unwrap_or_default();
        [request.group, request.version, request.kind] =
            ["group", "version", "kind"].map(|key| parent.get(key).text().into());
        (request.resource, request.subresource) = (resource.into(), subresource.into());
    }
    request
}

/// The release of Kubernetes whose Pod Security Standards the CLI has.
const CLI_VERSION: Version = Version(34);

/// The variables that the test's values give for a policy and a resource, in the form of [`Request::given`].
fn given(values: &Value, policy: &Policy, resource_name: &str) -> Value {
    let mut given = Value::default();
    let mut add = |holder: &str, variables: &Value, pick: fn(&Value) -> &Value| {
        for (name, value) in variables.entries() {
            // A dot inside double quotes is a part of its key.
            let steps =
                name.split('"').enumerate().flat_map(|(at, part)| part.split(move |it| it == '.' && at % 2 == 0));
            let path: Vec<&str> = [holder].into_iter().chain(steps.filter(|it| !it.is_empty())).collect();
            given.set_at(&path, pick(value).clone());
        }
    };
    add("", values.get("globalValues"), |it| it);
    for own in values.get("policies").items().iter().filter(|it| it.get("name").text() == policy.name()) {
        for resource in own.get("resources").items().iter().filter(|it| it.get("name").text() == resource_name) {
            add("", resource.get("values"), |it| it);
        }
        for rule in own.get("rules").items() {
            add(rule.get("name").text(), rule.get("values"), |it| it);
            add(rule.get("name").text(), rule.get("foreachValues"), |it| it.items().first().unwrap_or(it));
        }
    }
    given
}
