use std::path::Path;

use serde_json::json;

use super::*;
use crate::yaml::Stream;

fn pod_spec(minor: u8) -> Schema<'static> {
    BuiltInKind::find("v1", "Pod").unwrap().schema(Version(minor)).get("spec").unwrap()
}

#[test]
fn a_field_has_its_facts() {
    let container = pod_spec(37).get("containers").unwrap().item().unwrap();
    assert_eq!(container.name(), Some("Container"));
    assert_eq!(container.required().collect::<Vec<_>>(), ["image", "name"]);
    let ports = container.get("ports").unwrap();
    assert_eq!(ports.list_keys().collect::<Vec<_>>(), ["containerPort", "protocol"]);
    let protocol = ports.item().unwrap().get("protocol").unwrap();
    assert_eq!(protocol.values().collect::<Vec<_>>(), ["SCTP", "TCP", "UDP"]);
    assert_eq!(protocol.default(), Some(json!("TCP")));
    assert!(protocol.is_enum() && protocol.description().contains("UDP"));
    let limits = container.get("resources").unwrap().get("limits").unwrap();
    assert_eq!(limits.get("cpu").unwrap().ty(), Type::Quantity);
}

#[test]
fn fields_and_kinds_follow_the_version() {
    assert!(pod_spec(31).field("resources").is_none());
    assert_eq!(pod_spec(32).field("resources").unwrap().versions.since, Version(32));
    let api = |name, minor| kinds(Version(minor)).find(|it| it.name() == name).map(BuiltInKind::api_version);
    assert_eq!(api("HorizontalPodAutoscaler", 37), Some("autoscaling/v2"));
    assert_eq!(api("ResourceClaim", 33), Some("resource.k8s.io/v1beta2"));
    assert_eq!(api("ResourceClaim", 34), Some("resource.k8s.io/v1"));
    assert_eq!((api("Event", 37), api("TokenReview", 37)), (Some("v1"), None));
    assert!(is_built_in_group("networking.k8s.io") && !is_built_in_group("gateway.networking.k8s.io"));
}

#[test]
fn indexes_find_by_name() {
    let fields = FieldIndex::new([("PodSpec.hostname", 1), ("core.PodSpec.hostname", 2)]);
    assert_eq!(fields.get(pod_spec(37).get("hostname").unwrap()), [1, 2]);
    assert_eq!(fields.get(pod_spec(37).get("subdomain").unwrap()), [0; 0]);
    assert_eq!(TypeIndex::new([("PodSpec", 1), ("Pod", 2)]).get(pod_spec(37)), [1]);
}

#[test]
fn a_crd_reads_like_a_built_in_type() {
    let text = "spec: {versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, \
                required: [mode, size], properties: {mode: {type: string, enum: [a, b], default: a}, \
                size: {type: integer, description: How big.}}}}}]}";
    let stream = Stream::parse(Path::new("crd.yaml").into(), text);
    let tree = &stream.documents()[0].tree;
    let definition = Definition::read(tree.root());
    let schema = Schema::of_custom(definition.version("v1").unwrap().schema(tree).unwrap(), Version::NEWEST);
    let fields: Vec<_> = schema.fields().map(|field| (field.name, field.required)).collect();
    assert_eq!(fields[2..], [("metadata", false), ("mode", false), ("size", true)]);
    assert_eq!(schema.get("metadata").unwrap().name(), Some("ObjectMeta"));
    assert_eq!(schema.get("mode").unwrap().values().collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(schema.get("size").unwrap().description(), "How big.");
}
