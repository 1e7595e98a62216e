//! The heap that results from a container's flags and its limit.

use crate::diagnostics::phrase::{self, code};
use crate::ide::View;
use crate::kube::runtime::{Heap, Notation, Sizing};
use crate::kube::{Container, MEMORY, Pod};
use crate::yaml::Node;

pub fn hover<'a>(view: &View<'a>, node: Node<'a>) -> Option<String> {
    let value = node.value();
    let (pod, container) = view.containers().find(|(_, it)| value.ancestors().any(|up| up == it.node))?;
    let heap = Heap::of(container, pod.limit_of(container, MEMORY).known())?;
    let is_on_flag = match heap.sizing {
        Sizing::Fixed(flag) | Sizing::Percentage(flag) => {
            value == flag.node || (flag.node.name() == "value" && value.parent() == flag.node.parent())
        }
        Sizing::Default => value.text().contains("java") || value.text().contains("JAVA"),
    };
    let is_on_memory = value == container.resources.node || value == container.resources.node.at("limits.memory");
    (is_on_flag || is_on_memory).then(|| describe(pod, container))?
}

pub fn describe(pod: &Pod, container: &Container) -> Option<String> {
    let limit = pod.limit_of(container, MEMORY).known();
    let heap = Heap::of(container, limit)?;
    let name = match heap.notation {
        Notation::Jvm => "JVM heap",
        Notation::Node => "Node old-generation heap",
        Notation::Go => "Go soft memory limit",
    };
    let source = match heap.sizing {
        Sizing::Default => "its default for this limit".to_owned(),
        Sizing::Fixed(flag) | Sizing::Percentage(flag) => {
            let condition =
                flag.via_script.map(|name| format!(" if the image passes {} on", code(name))).unwrap_or_default();
            format!("from {}{condition}", code(flag.word))
        }
    };
    let rest = limit.map(|limit| match heap.size < limit {
        true => format!(" That leaves {} of the {limit} limit for all else.", phrase::binary(limit - heap.size)),
        false => format!(" That leaves nothing of the {limit} limit."),
    });
    Some(format!("**{name}: {}**, {source}.{}", phrase::binary(heap.size), rest.unwrap_or_default()))
}
