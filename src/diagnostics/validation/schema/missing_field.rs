use super::{capitalised, slot};
use crate::diagnostics::prelude::*;
use crate::schema::{BuiltInKind, Schema};
use crate::yaml::Kind;

pub static RULE: Rule = Rule {
    id: "missing-field",
    severity: Severity::Error,
    enabled: true,
    traits: &[],
    summary: "A field that the server requires is left out or empty.",
    why: "These are the fields that the API server really insists on, which are not always those that its OpenAPI \
          document calls required. For a custom resource, they are those that its CRD requires and has no default for.",
    example: Example::container("ports:\n- name: http", "ports:\n- name: http\n  containerPort: 8080"),
    check: Check::Shared,
};

/// The required fields that maps lack. They are reported last, since a misplaced field may turn up anywhere.
#[derive(Default)]
pub struct Gaps<'a> {
    missing: Vec<(Node<'a>, Vec<&'a str>)>,
    excused: Vec<(Node<'a>, &'a str)>,
}

impl<'a> Gaps<'a> {
    /// Returns whether `map` lacks any.
    pub fn find(&mut self, map: Node<'a>, schema: Schema<'a>) -> bool {
        let is_lacking = |name: &&str| {
            let value = map.get(name);
            match (value.kind(), schema.custom()) {
                (Kind::Absent, _) => !map.tree().is_templated(),
                (Kind::Null, Some(custom)) => custom.property(name).is_none_or(|(_, it)| !it.nullable),
                (Kind::Null, None) => true,
                // Go cannot tell these from a field that was left out.
                (Kind::Str | Kind::Seq, None) => {
                    let is_empty = value.text().is_empty() && value.is_empty() && !value.is_open();
                    is_empty && schema.get(name).is_some_and(|it| super::wrong_type::fits(value, it))
                }
                _ => false,
            }
        };
        let mut names = Vec::new();
        // A volume inside a VolumeAttachment has the type of a PersistentVolume's spec, but no size.
        let is_waived = |name: &str| name == "capacity" && map.name() == "inlineVolumeSpec";
        schema.required().filter(|name| is_lacking(name) && !is_waived(name)).for_each(|name| names.push(name));
        let lacks_any = !names.is_empty();
        self.missing.extend(lacks_any.then_some((map, names)));
        lacks_any
    }

    pub fn require_name(&mut self, root: Node<'a>, schema: Schema) {
        let metadata = root.get("metadata");
        let is_unset = |key| Some(metadata.get(key)).is_some_and(|it| it.is_absent() || it.str() == Some(""));
        // The server names a LimitRange itself, and a review needs no name.
        let needs_one = || BuiltInKind::named(root.get("kind").text()).any(|it| it.stored && it.name() != "LimitRange");
        if (metadata.is_map() || metadata.is_absent())
            && is_unset("name")
            && is_unset("generateName")
            && !root.tree().is_templated()
            && (schema.custom().is_some() || needs_one())
        {
            self.missing.push(if metadata.is_written() { (metadata, vec!["name"]) } else { (root, vec!["metadata"]) });
        }
    }

    /// Notes that the user did write `name` for `map`, only misspelt or elsewhere.
    pub fn excuse(&mut self, map: Node<'a>, name: &'a str) {
        self.excused.push((map, name));
    }

    pub fn report(&self, cx: &mut Context) {
        for (map, names) in &self.missing {
            let names = names.iter().filter(|name| !self.excused.contains(&(*map, name)));
            let (empty, absent): (Vec<&str>, Vec<&str>) = names.partition(|name| map.get(name).is_written());
            for name in empty {
                cx.report(&RULE, map.get(name), format!("{} is required, and cannot be empty.", code(name)));
            }
            if !absent.is_empty() {
                let is_root = *map == cx.object.root();
                let owner = if is_root { format!("this {}", code(cx.object.kind())) } else { slot(*map) };
                let message = format!("{owner} needs {}.", phrase::list(absent.iter().map(|it| code(it)), "and"));
                let is_about_name = map.name() == "metadata" || absent == ["metadata"];
                let may_be_filled_in = cx.object.is_custom() && !is_about_name && cx.scope.has_mutating_webhook();
                let diagnostic = cx.report(&RULE, if is_root { map.get("kind") } else { *map }, capitalised(message));
                if may_be_filled_in {
                    diagnostic.severity = diagnostic.severity.min(Severity::Warning);
                    diagnostic.message += " That does not hold if the mutating webhook of its kind fills it in.";
                }
                if is_root {
                    diagnostic.field = absent[0].to_owned().into();
                }
            }
        }
    }
}
