//! `crds`: OpenAPI definitions whose extensions say what a `configurations` file would.

use super::evaluate::Evaluation;
use super::{Kustomization, PathUse, Refusal};
use crate::yaml::{Draft, Kind, MAX_DEPTH, Node};

/// Definitions may refer to each other in a circle, and many times over.
const MOST_FIELDS: usize = 10_000;

/// The extensions that mark a field, and the sections of a configuration that they stand for.
const SECTIONS: [(&str, &str); 3] = [
    ("x-kubernetes-annotation", "commonAnnotations"),
    ("x-kubernetes-label-selector", "commonLabels"),
    ("x-kubernetes-identity", "namePrefix"),
];

impl Evaluation<'_> {
    pub fn read_definitions(&mut self, own: &Kustomization, entry: &Draft) {
        let Some(document) = self.documents(own, entry, PathUse::Config).and_then(|it| it.into_iter().next()) else {
            return;
        };
        if document.get("kind").kind() == Kind::Str {
            return self.refuse(entry, Refusal::NotDefinitions);
        }
        let map = |pairs: &[(&str, Draft)]| {
            let mut map = entry.map();
            pairs.iter().for_each(|(key, value)| map.set(key, value.clone()));
            map
        };
        for (kind, path, field) in fields(document.origin()) {
            let specs =
                |path: &str| entry.seq(vec![map(&[("kind", entry.string(kind)), ("path", entry.string(path))])]);
            for (_, section) in SECTIONS.iter().filter(|(extension, _)| field.get(extension).str().is_some()) {
                self.trace.configurations.push(map(&[(section, specs(&path))]));
            }
            let reference = |key: &str| field.get(&format!("x-kubernetes-object-ref-{key}")).str();
            if let (Some(version), Some(kind)) = (reference("api-version"), reference("kind")) {
                let specs = specs(&format!("{path}/{}", reference("name-key").unwrap_or("name")));
                let referent =
                    map(&[("kind", entry.string(kind)), ("version", entry.string(version)), ("fieldSpecs", specs)]);
                self.trace.configurations.push(map(&[("nameReference", entry.seq(vec![referent]))]));
            }
        }
    }
}

/// Every field of every kind in the definitions, as the kind, the field's path and its schema.
fn fields(definitions: Node<'_>) -> Vec<(&str, String, Node<'_>)> {
    let properties = |name: &str| definitions.get(name).at("Schema.properties");
    let mut found = Vec::new();
    for (name, _) in definitions.entries() {
        if ["apiVersion", "kind", "metadata"].iter().all(|key| properties(name).get(key).is_written()) {
            let kind = name.rsplit('.').next().unwrap_or(name);
            found.extend(properties(name).entries().map(|(key, field)| (kind, key.to_owned(), field)));
        }
    }
    let mut next = 0;
    while next < found.len() && found.len() < MOST_FIELDS {
        let (kind, path, field) = found[next].clone();
        if path.matches('/').count() < MAX_DEPTH {
            let inner = properties(field.get("$ref").text()).entries();
            found.extend(inner.map(|(key, field)| (kind, format!("{path}/{key}"), field)));
        }
        next += 1;
    }
    found
}
