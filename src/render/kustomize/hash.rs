//! The hash of a generated object's content, which Kustomize adds to its name.

use std::collections::BTreeMap;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::evaluate::Evaluation;
use super::resource::Resource;
use super::resources::Resources;
use crate::yaml::{Node, UNKNOWN};

/// Hexadecimal, but for the digits that could spell a word.
const DIGITS: &[u8; 16] = b"gh2k456789mbcdtf";

impl Evaluation<'_> {
    /// A build that is checked leaves the names as they are, so that messages show the ones that the user wrote.
    pub fn add_hashes(&mut self, resources: &mut Resources) {
        for at in resources.positions() {
            if !resources.all[at].notes().needs_hash {
                continue;
            }
            resources.change(at, |resource| {
                resource.remember_identity();
                if self.exact.is_some() {
                    let name = resource.metadata().get("name");
                    let hashed =
                        name.string(&format!("{}-{}", name.text(), hash(resource).as_deref().unwrap_or(UNKNOWN)));
                    resource.draft_mut().get_mut("metadata").into_iter().for_each(|it| it.set("name", hashed.clone()));
                }
            });
        }
    }
}

/// `None` where some of the content is not known.
fn hash(resource: &Resource) -> Option<String> {
    let tree = resource.draft().freeze(resource.extent);
    let root = tree.root();
    let (always, if_set): (&[&str], _) = match resource.kind() {
        "ConfigMap" => (&["kind", "data"], "binaryData"),
        "Secret" => (&["kind", "data", "type"], "stringData"),
        _ => return None,
    };
    // The name is a part of what is hashed, but Kustomize always finds it empty.
    let mut content = BTreeMap::from([("name", Value::from(""))]);
    for &key in always.iter().chain(root.get(if_set).is_map().then_some(&if_set)) {
        let value = root.get(key);
        let is_unknown = |it: Node| it.is_open() || (it.is_unknown() && it.text().is_empty());
        if is_unknown(value) || value.descendants().any(is_unknown) {
            return None;
        }
        let mut json = if value.is_map() { value.to_json() } else { value.text().into() };
        json.sort_all_objects();
        content.insert(key, json);
    }
    let digest = Sha256::digest(as_go_escapes(&serde_json::to_string(&content).ok()?));
    let nibbles = digest.iter().take(5).flat_map(|byte| [byte >> 4, byte & 15]);
    Some(nibbles.map(|it| char::from(DIGITS[usize::from(it)])).collect())
}

/// Go's JSON also escapes the characters that mean something in HTML or JavaScript.
pub fn as_go_escapes(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}
