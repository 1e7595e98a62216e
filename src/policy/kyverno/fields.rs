//! Holds Kyverno's policies and the files of its tests against the fields in `fields.txt`, so that no CRD is needed.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::kube::Object;
use crate::phrase::{self, code};
use crate::yaml::{Kind, Node, Style};

/// A key or a value that Kyverno 1.17 refuses.
pub struct Misfit<'a> {
    pub at: Node<'a>,
    pub message: String,
    /// The word that was probably meant in place of the one at fault.
    pub meant: Option<&'static str>,
    /// False for a field that is neither misspelt nor misplaced, and so may be of another release.
    pub is_mistake: bool,
}

struct Field {
    name: &'static str,
    ty: &'static str,
    is_required: bool,
}

static TYPES: LazyLock<FxHashMap<&str, Vec<Field>>> = LazyLock::new(|| {
    let mut types = FxHashMap::<_, Vec<_>>::default();
    for line in include_str!("fields.txt").lines().filter(|it| !it.starts_with('#')) {
        let Some((owner, fields)) = line.split_once(' ') else { continue };
        for field in fields.split(' ') {
            let (name, ty) = field.split_once(':').unwrap_or((field, "string"));
            let field = Field { name: name.trim_end_matches('!'), ty, is_required: name.ends_with('!') };
            types.entry(owner).or_default().push(field);
        }
    }
    types
});

fn fields_of(ty: &str) -> &'static [Field] {
    TYPES.get(ty).map_or(&[], Vec::as_slice)
}

/// The type of what a list or a map holds. Any other type is returned as it is.
fn inner(ty: &str) -> &str {
    if ty.starts_with(['[', '{']) { &ty[1..ty.len() - 1] } else { ty }
}

/// Empty for an object that is no policy or exception of Kyverno's.
pub fn in_policy(object: &Object) -> Vec<Misfit<'_>> {
    let ty = match (object.group(), object.kind().trim_start_matches("Namespaced")) {
        ("kyverno.io", "ClusterPolicy" | "Policy") => "Policy",
        ("kyverno.io", "PolicyException") => "RuleException",
        ("policies.kyverno.io", "PolicyException") => "Exception",
        (
            "policies.kyverno.io",
            kind @ ("ValidatingPolicy" | "MutatingPolicy" | "GeneratingPolicy" | "DeletingPolicy"),
        ) => kind,
        _ => return Vec::new(),
    };
    Walk::default().run(object.root(), ty)
}

/// `kind` is `Test`, `Values`, `UserInfo` or `Context`.
pub fn in_test_file<'a>(root: Node<'a>, kind: &str) -> Vec<Misfit<'a>> {
    let takes_scalar_for_string = matches!(kind, "Test" | "Context");
    Walk { is_of_test: true, takes_scalar_for_string, ..Walk::default() }.run(root, kind)
}

#[derive(Default)]
struct Walk<'a> {
    /// The CLI reads its own files with keys in any case, and allows a null anywhere.
    is_of_test: bool,
    takes_scalar_for_string: bool,
    /// The maps around the one that is being read, outermost first.
    around: Vec<(Node<'a>, &'static [Field])>,
    found: Vec<Misfit<'a>>,
    missing: Vec<Misfit<'a>>,
}

fn mistake<'a>(at: Node<'a>, message: String, meant: Option<&'static str>) -> Misfit<'a> {
    Misfit { at, message, meant, is_mistake: true }
}

/// How a sentence about a value starts.
fn subject(node: Node) -> String {
    match node.parent() {
        Some(list) if list.is_seq() => format!("An item of {}", code(list.name())),
        _ => code(node.name()),
    }
}

impl<'a> Walk<'a> {
    fn run(mut self, root: Node<'a>, ty: &str) -> Vec<Misfit<'a>> {
        self.object(root, fields_of(ty));
        // A field that seems to be missing may be the one that is misspelt or misplaced.
        if !self.found.iter().any(|it| it.is_mistake) && !root.tree().is_templated() {
            self.found.append(&mut self.missing);
        }
        self.found
    }

    /// What `ty` takes, if `node` is certainly something else.
    fn wanted(&self, node: Node, ty: &str) -> Option<&'static str> {
        let is_placeholder = node.is_map() && node.style() == Style::Flow && !node.is_certain();
        // The server drops a null from a map, but not from a list.
        let is_dropped = node.kind() == Kind::Null && (self.is_of_test || node.key().is_written());
        if ty == "any" || node.is_unknown() || is_placeholder || is_dropped {
            return None;
        }
        let (fits, wanted) = match ty {
            "bool" => (node.kind() == Kind::Bool, "`true` or `false`"),
            "int" => (node.float().is_some_and(|it| it.fract() == 0.0), "a whole number"),
            _ if ty.starts_with('[') => (node.is_seq(), "a list"),
            _ if ty.starts_with('{') || TYPES.contains_key(ty) => (node.is_map(), "a map"),
            _ => (node.kind() == Kind::Str || (self.takes_scalar_for_string && node.is_scalar()), "a string"),
        };
        (!fits).then_some(wanted)
    }

    fn value(&mut self, node: Node<'a>, ty: &'static str) {
        if let Some(wanted) = self.wanted(node, ty) {
            let found = match node.kind() {
                Kind::Map => "a map",
                Kind::Seq => "a list",
                Kind::Bool => "a boolean",
                Kind::Int | Kind::Float => "a number",
                Kind::Str | Kind::Unknown => "a string",
                Kind::Null | Kind::Absent => "nothing",
            };
            self.found.push(mistake(node, format!("{} takes {wanted}, not {found}.", subject(node)), None));
        } else if ty.starts_with(['[', '{']) {
            for child in node.items().chain(node.entries().map(|(_, it)| it)) {
                self.value(child, inner(ty));
            }
        } else if node.is_map() && TYPES.contains_key(ty) {
            self.object(node, fields_of(ty));
        } else if let Some(word) = node.str()
            && ty.contains('|')
            && !ty.split('|').any(|it| it == word)
        {
            let message = format!("{} takes {}.", subject(node), phrase::list(ty.split('|').map(code), "or"));
            self.found.push(mistake(node, message, phrase::nearest(word, ty.split('|'))));
        }
    }

    fn object(&mut self, map: Node<'a>, fields: &'static [Field]) {
        for (key, value) in map.entries() {
            // Kustomize and SOPS take their own keys away.
            let is_for_a_tool = !self.is_of_test && (key.starts_with('$') || key == "sops");
            let is_it = |it: &&Field| it.name == key || (self.is_of_test && it.name.eq_ignore_ascii_case(key));
            if let Some(field) = fields.iter().find(is_it) {
                self.around.push((map, fields));
                self.value(value, field.ty);
                self.around.pop();
            } else if !is_for_a_tool && !value.key().is_unknown() {
                self.found.push(self.unknown_field(map, fields, value));
            }
        }
        for field in fields.iter().filter(|it| it.is_required && map.get(it.name).is_absent()) {
            self.missing.push(mistake(map, format!("{} needs {}.", subject(map), code(field.name)), None));
        }
    }

    fn unknown_field(&self, map: Node<'a>, fields: &'static [Field], value: Node<'a>) -> Misfit<'a> {
        let (key, name) = (value.key(), value.name());
        let problem = format!("{} is not a field here.", code(name));
        let has_room = |holder: Node, fields: &[Field]| {
            !holder.get(name).is_written()
                && fields.iter().any(|it| it.name == name && self.wanted(value, it.ty).is_none())
        };
        if let Some(near) = phrase::nearest(name, fields.iter().map(|it| it.name)) {
            let meant = if map.get(near).is_written() { None } else { Some(near) };
            return mistake(key, format!("{problem} Did you mean {}?", code(near)), meant);
        }
        if self.around.last().is_some_and(|(outer, fields)| has_room(*outer, fields)) {
            return mistake(key, format!("{problem} It belongs one level up."), None);
        }
        let mut homes: Vec<&Field> =
            fields.iter().filter(|it| has_room(map.get(it.name), fields_of(inner(it.ty)))).collect();
        if homes.iter().any(|it| map.get(it.name).is_written()) {
            homes.retain(|it| map.get(it.name).is_written());
        }
        if homes.is_empty() {
            return Misfit { at: key, message: problem, meant: None, is_mistake: false };
        }
        mistake(
            key,
            format!("{problem} It belongs in {}.", phrase::list(homes.iter().map(|it| code(it.name)), "or")),
            None,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_that_a_field_names_is_described() {
        for field in TYPES.values().flatten() {
            let ty = field.ty.trim_matches(['[', ']', '{', '}']);
            let is_known = ["bool", "int", "string", "any"].contains(&ty) || ty.contains('|') || TYPES.contains_key(ty);
            assert!(is_known, "{}: {ty}", field.name);
        }
    }
}
