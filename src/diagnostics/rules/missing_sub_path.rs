use crate::diagnostics::prelude::*;
use crate::kube::GroupKind;

pub static RULE: Rule = Rule {
    id: "missing-sub-path",
    severity: Severity::Warning,
    enabled: true,
    traits: &[],
    summary: "A `subPath` that its ConfigMap or Secret volume does not have.",
    why: "The kubelet mounts an empty folder in place of the file. If the image has a file at that path, the container \
          does not start.",
    example: Example::pod_spec(
        "volumes: [{name: config, configMap: {name: web}}]\ncontainers:\n- name: web\n  image: web:1\n  volumeMounts: [{name: config, mountPath: /etc/web.yaml, subPath: web.yml}]",
        "volumes: [{name: config, configMap: {name: web}}]\ncontainers:\n- name: web\n  image: web:1\n  volumeMounts: [{name: config, mountPath: /etc/web.yaml, subPath: web.yaml}]",
    )
    .beside("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {web.yaml: 'mode: live'}"),
    check: Check::Container(check),
};

/// The names of the files in a volume, where all of them are known.
fn files<'a>(cx: &Context<'a>, volume: Node<'a>) -> Option<Vec<Node<'a>>> {
    let (kind, source, name) = match volume.get("configMap") {
        source if source.is_map() => ("ConfigMap", source, "name"),
        _ => ("Secret", volume.get("secret"), "secretName"),
    };
    if !source.is_certain() || source.get("optional").bool() == Some(true) {
        return None;
    }
    if !source.get("items").is_empty() {
        return Some(source.get("items").items().map(|item| item.get("path")).collect());
    }
    let holder = cx.scope.resolve(GroupKind::built_in(kind), None, source.get(name).str()?).known()?.object.root();
    let maps = ["data", "binaryData", "stringData"].map(|key| holder.get(key));
    let keys: Vec<Node> = maps.into_iter().flat_map(Node::entries).map(|(_, value)| value.key()).collect();
    let is_filled_later = keys.is_empty() || holder.get("type").text().ends_with("service-account-token");
    (!is_filled_later && maps.iter().all(|map| !map.is_unknown() && !map.is_open())).then_some(keys)
}

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    for mount in container.node.get("volumeMounts").items() {
        let node = mount.get("subPath");
        let Some(path) = node.str().map(|it| it.trim_start_matches("./").trim_end_matches('/')) else { continue };
        let volume = pod.spec.get("volumes").items().find(|it| it.get("name").same_value(mount.get("name")));
        let Some((volume, files)) = volume.and_then(|volume| Some((volume, files(cx, volume)?))) else { continue };
        let is_there = |file: &Node| std::path::Path::new(file.text().trim_start_matches("./")).starts_with(path);
        if path.starts_with("..") || path == "." || files.iter().any(is_there) {
            continue;
        }
        let near = phrase::nearest(path, files.iter().map(|it| it.text()));
        let advice = match near {
            Some(near) => format!(" Did you mean {}?", code(near)),
            // What seems to be a key of a Secret may be a piece of a value that was misread.
            None if volume.get("secret").is_set() => String::new(),
            None => format!(" It has {}.", phrase::list(files.iter().map(|it| code(it.text())), "and")),
        };
        let message = format!(
            "Volume {} has no {}, so an empty folder is mounted in its place.{advice}",
            code(volume.get("name").text()),
            code(path)
        );
        cx.report(&RULE, node, message)
            .related(volume.get("name"), "the volume")
            .offer(near.and_then(|it| fixes::change_to(node, it)));
    }
}
