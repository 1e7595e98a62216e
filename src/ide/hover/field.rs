//! What the schema says of a field.

use crate::diagnostics::constraints_on;
use crate::ide::charts::ValuesEntry;
use crate::ide::{Analysis, fields, markdown};
use crate::phrase::{self, code};
use crate::render::helm::Outline;
use crate::schema::{Schema, Type, Version};
use crate::yaml::Node;

const LONGEST_DESCRIPTION: usize = 4000;

/// Takes a key or a scalar. Patches and templates have fields too, so this needs no view.
pub fn hover(analysis: &Analysis, node: Node, offset: u32) -> Option<String> {
    let document = analysis.file.innermost_document_at(offset);
    let objects = analysis.file.objects_of(&document, &document.tree);
    let object = objects.iter().find(|object| node.ancestors().any(|it| it == object.root()));
    let scope = object.map(|object| analysis.scope_of(object));
    let is_list_item = object.is_some_and(|it| it.root().parent().is_some());
    let patched = if is_list_item { None } else { analysis.workspace.patch_schema(analysis.file, &document) };
    let schema_at = |node: Node| match patched {
        Some(patched) => patched.schema_at(node),
        None => scope.as_ref()?.schema_at(node),
    };
    let entry = std::iter::once(node.value()).chain(node.ancestors()).find(|it| it.key().is_written())?;
    describe(entry, schema_at)
}

/// For one of a chart's values: what the chart that it is passed on to says of it, and the field that it becomes.
pub fn of_value(analysis: &Analysis, value: &ValuesEntry) -> Option<String> {
    let (destination, depth) = analysis.destination_of(value);
    let mut sections = Vec::new();
    if let Some((chart, path)) = destination.passed_to.last()
        && let Some(path) = path.get(..path.len().saturating_sub(depth)).filter(|it| !it.is_empty())
        && let Some(outline) = Outline::load(analysis.workspace.reader(), chart)
    {
        sections.push(format!("It is passed on to another chart as {}.", code(&path.join("."))));
        sections.push(analysis.about_value(&outline, path, false));
    }
    if let Some((object, marker)) = &destination.field {
        let (scope, marker) = (analysis.scope_of(object), object.tree().node(*marker).value());
        let holders = std::iter::once(marker).chain(marker.ancestors());
        let entry = holders.skip(depth).find(|it| it.key().is_written())?;
        let holder = scope.schema_at(entry.parent()?)?;
        // Any text may go into a variable, a label or a ConfigMap, and their schemas say nothing of it.
        if holder.field(entry.name()).is_some() && !(holder.name() == Some("EnvVar") && entry.name() == "value") {
            let path = phrase::whole(&entry.path_from(object.root()));
            sections.push(format!("It becomes {path} in {}.", markdown::text(object.kind())));
            sections.extend(describe(entry, |node| scope.schema_at(node)));
        }
    }
    sections.retain(|it| !it.is_empty());
    (!sections.is_empty()).then(|| sections.join("\n\n"))
}

fn describe<'n, 's>(entry: Node<'n>, schema_at: impl Fn(Node<'n>) -> Option<Schema<'s>>) -> Option<String> {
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
    use expect_test::expect;

    use crate::ide::testing::{ask, check_hover, container, hover, pod_spec};

    #[test]
    fn a_key_has_its_type_default_and_values() {
        check_hover(
            &pod_spec("restart$0Policy: Never"),
            expect![[r#"
            `restartPolicy`: string

            - Default: `Always`
            - Allowed: `Always`, `Never` or `OnFailure`

            Restart policy for all containers within the pod. One of Always, OnFailure, Never. In some contexts, only a subset of those values may be permitted. Default to Always. More info\: https\://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/\#restart-policy"#]],
        );
        assert_eq!(hover(&pod_spec("restartPolicy: Ne$0ver")), hover(&pod_spec("restart$0Policy: Never")));
        check_hover(
            &pod_spec("contai$0ners: []"),
            expect![[r#"
            `containers`: list of Container, required

            List of containers belonging to the pod. Containers cannot currently be added or removed. There must be at least one container in a Pod. Cannot be updated."#]],
        );
        check_hover(
            &pod_spec("sub$0domain: a"),
            expect![[r#"
            `subdomain`: string

            - Takes up to 63 lower-case letters, digits and `-`, starting and ending with a letter or digit.

            If specified, the fully qualified Pod hostname will be "\<hostname\>.\<subdomain\>.\<pod namespace\>.svc.\<cluster domain\>". If not specified, the pod will not have a domainname at all."#]],
        );
        check_hover(
            &pod_spec("hostname$0Override: a"),
            expect![[r#"
            `hostnameOverride`: string

            - Since Kubernetes 1.34
            - Takes up to 253 lower-case letters, digits, `-` and `.`, each part starting and ending with a letter or digit.
            - Takes at most 64 bytes.

            HostnameOverride specifies an explicit override for the pod's hostname as perceived by the pod. This field only specifies the pod's hostname and does not affect its DNS records. When this field is set to a non-empty string\: - It takes precedence over the values set in \`hostname\` and \`subdomain\`. - The Pod's hostname will be set to this value. - \`setHostnameAsFQDN\` must be nil or set to false. - \`hostNetwork\` must be set to false.

            This field must be a valid DNS subdomain as defined in RFC 1123 and contain at most 64 characters."#]],
        );
        check_hover(
            &pod_spec("{{- if .Values.a }}\nhost$0PID: true\n{{- end }}"),
            expect![[r#"
            `hostPID`: boolean

            Use the host's pid namespace. Optional\: Default to false."#]],
        );
        assert!(ask(&pod_spec("non$0sense: 1"), |analysis, offset| analysis.hover(offset)).is_none());
    }

    #[test]
    fn what_is_said_of_the_value_comes_first() {
        check_hover(
            &container("resources: {limits: {memory: 1$0Gi}}"),
            expect![[r#"
            **1Gi = 1,073,741,824 bytes**

            As a **limit**, it is a hard cap: if the container needs more, the kernel kills it (OOMKilled, exit code 137).

            No request is written, so the request is the same."#]],
        );
        check_hover(
            &container("liveness$0Probe: {tcpSocket: {port: 80}}"),
            expect![[r#"
                **Liveness probe**: restarts 20–30 s after its port closes · passes while it hangs

                Asks every 10 s (default), waits 1 s for an answer (default), and acts after 3 failures in a row (default). Initial delay 0 s.

                ```text
                    0 s ┬ port closes
                 0–10 s ├ failure 1
                10–20 s ├ failure 2
                20–30 s ├ failure 3: SIGTERM
                50–60 s ┴ SIGKILL if still running (30 s grace)
                ```

                - Failing at once: 2 × 10 s, plus up to 10 s until the next attempt = 20–30 s
                - The kernel accepts connections for a frozen process until its backlog is full, so a hang is noticed late, or never. An `httpGet` or `grpc` probe notices it.
                - With no startup probe, the container has 0 s + 2 × 10 s = 20 s to start, and is stopped by 31 s.
                - A `preStop` hook uses up the grace period. Repeated restarts back off from 10 s to 5 min.

                ---

                `livenessProbe`: Probe

                Periodic probe of container liveness. Container will be restarted if the probe fails. Cannot be updated. More info\: https\://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle\#container-probes"#]],
        );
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
        check_hover(
            fixture,
            expect![[r#"
            `size`: integer

            \!\[a\]\(b) \<i\>
            \===

            \# c"#]],
        );
    }
}
