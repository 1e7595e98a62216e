//! The heap that results from a container's flags and its limit.

use crate::kube::runtime::{Heap, Notation, Sizing};
use crate::kube::{Container, MEMORY, Pod};
use crate::phrase::{self, code};

pub fn heap(pod: &Pod, container: &Container) -> Option<String> {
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
