//! What the schema says of a field.

use crate::diagnostics::constraints_on;
use crate::ide::{Analysis, fields, markdown};
use crate::phrase::{self, code};
use crate::schema::{Type, Version};
use crate::yaml::Node;

const LONGEST_DESCRIPTION: usize = 4000;

/// Takes a key or a scalar. Patches and templates have fields too, so this needs no view.
pub fn hover(analysis: &Analysis, node: Node, offset: u32) -> Option<String> {
    let document = analysis.file.innermost_document_at(offset);
    let objects = analysis.file.objects_of(&document, &document.tree);
    let object = objects.iter().find(|object| node.ancestors().any(|it| it == object.root()));
    let scope = object.map(|object| analysis.scope_of(object));
    let is_list_item = object.is_some_and(|it| it.root().parent().is_some());
    let patched = analysis.workspace.patch_schema(analysis.file, &document).filter(|_| !is_list_item);
    let schema_at = |node: Node| match patched {
        Some(patched) => patched.schema_at(node),
        None => scope.as_ref()?.schema_at(node),
    };
    let entry = std::iter::once(node.value()).chain(node.ancestors()).find(|it| it.key().is_written())?;
    let schema = schema_at(entry)?;
    let field = schema_at(entry.parent()?)?.field(entry.name());
    if field.is_none() && schema.ty() == Type::Any {
        return None;
    }

    let required = if field.is_some_and(|field| field.required) { ", required" } else { "" };
    let mut facts = Vec::new();
    if let Some(default) = field.and_then(|field| field.schema.default()) {
        facts.push(format!("Default: {}", code(&default.as_str().map_or_else(|| default.to_string(), str::to_owned))));
    }
    let listing = schema.item().unwrap_or(schema);
    if listing.values().next().is_some() {
        let title = if listing.is_enum() { "Allowed" } else { "Usual values" };
        facts.push(format!("{title}: {}", phrase::list(listing.values().map(|value| code(&value)), "or")));
    }
    if let Some(versions) = field.map(|field| field.versions) {
        facts.extend((versions.since > Version::OLDEST).then(|| format!("Since Kubernetes {}", versions.since)));
        facts.extend((versions.until < Version::NEWEST).then(|| format!("Until Kubernetes {}", versions.until)));
    }
    facts.extend(constraints_on(schema_at(entry.parent()?)?, entry.name()));
    let heading = format!("{}: {}{required}", code(entry.name()), fields::type_name(schema));
    let sections = [heading, markdown::bullets(facts), markdown::prose(schema.description(), LONGEST_DESCRIPTION)];
    Some(sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n\n"))
}

#[cfg(test)]
mod tests {
    use crate::ide::testing::{ask, check_hover, container, pod_spec};

    #[test]
    fn a_key_has_its_type_default_and_values() {
        let expected = ["`restartPolicy`: string", "Default: `Always`", "`Never`", "Restart policy"];
        check_hover(&pod_spec("restart$0Policy: Never"), &expected);
        check_hover(&pod_spec("restartPolicy: Ne$0ver"), &expected);
        check_hover(&pod_spec("contai$0ners: []"), &["list of Container, required"]);
        check_hover(&pod_spec("sub$0domain: a"), &["Takes up to 63 lower-case letters"]);
        check_hover(&pod_spec("hostname$0Override: a"), &["Since Kubernetes 1.34"]);
        check_hover(&pod_spec("{{- if .Values.a }}\nhost$0PID: true\n{{- end }}"), &["boolean"]);
        assert!(ask(&pod_spec("non$0sense: 1"), |analysis, offset| analysis.hover(offset)).is_none());
    }

    #[test]
    fn what_is_said_of_the_value_comes_first() {
        let hover = |text| ask(&container(text), |analysis, offset| analysis.hover(offset)).unwrap().markdown;
        assert!(!hover("resources: {limits: {memory: 1$0Gi}}").contains("`memory`: quantity"));
        let probe = hover("liveness$0Probe: {tcpSocket: {port: 80}}");
        assert!(probe.find("`livenessProbe`: Probe") > Some(0), "{probe}");
    }

    #[test]
    fn a_definitions_text_stays_text() {
        let fixture = r#"
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Cake}
  versions:
  - name: v1
    served: true
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, description: "![a](b) <i>\n===\n\n    # c"}}}}
---
{apiVersion: example.com/v1, kind: Cake, si$0ze: 1}
"#;
        check_hover(fixture, &["`size`: integer\n\n\\!\\[a\\]\\(b) \\<i\\>\n\\===\n\n\\# c"]);
    }
}
