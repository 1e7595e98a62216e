use crate::diagnostics::prelude::*;
use crate::kube::MEMORY;
use crate::kube::runtime::{Heap, Notation, Sizing};

pub static RULE: Rule = Rule {
    id: "heap-above-limit",
    severity: Severity::Warning,
    enabled: true,
    summary: "A JVM, Node or Go heap that does not fit the memory limit.",
    why: "The runtime sees no reason to collect until its heap is full, so the container is OOMKilled first. It also \
          needs memory beside the heap. The JVM's `M` is binary: `-Xmx512M` is more than a limit of `512M`. A flag in \
          `JAVA_OPTS` counts only if a start script passes it on, so there this is advice.",
    example: Example::container(
        "env: [{name: JAVA_TOOL_OPTIONS, value: -Xmx1g}]\nresources: {limits: {memory: 1Gi}}",
        "env: [{name: JAVA_TOOL_OPTIONS, value: -Xmx768m}]\nresources: {limits: {memory: 1Gi}}",
    ),
    check: Check::Container(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, container: &Container<'a>) {
    let Some(limit) = pod.limit_of(container, MEMORY).known().filter(|limit| *limit >= Quantity::mebibytes(4)) else {
        return;
    };
    let Some(heap) = Heap::of(container, Some(limit)) else { return };
    let (Sizing::Fixed(flag) | Sizing::Percentage(flag)) = heap.sizing else { return };
    // GOMEMLIMIT covers all of the runtime's memory, so it may equal the limit.
    if heap.size < limit || (heap.size == limit && heap.notation == Notation::Go) {
        return;
    }
    let smaller = match heap.sizing {
        Sizing::Percentage(_) => "75".to_owned(),
        _ => heap
            .notation
            .spell(Quantity::whole(limit.ceil() * if heap.notation == Notation::Go { 90 } else { 75 } / 100)),
    };
    let word = format!("{}{smaller}", &flag.word[..flag.word.len() - flag.value.len()]);
    let relation = if heap.size == limit { "all of" } else { "more than" };
    let condition = flag.via_script.map(|name| format!(" if the image passes {} on", code(name))).unwrap_or_default();
    let message = format!(
        "{} lets the heap grow to {}, {relation} the memory limit of {limit}, so{condition} the container is OOMKilled before the heap is full. Try {}.",
        code(flag.word),
        phrase::binary(heap.size),
        code(&word)
    );
    let diagnostic = cx.report(&RULE, flag.node, message).offer(fixes::change_word(flag.node, flag.word, &word));
    if let Some(written) = container.resources.limits.get(MEMORY).known() {
        diagnostic.related(written.node, "the limit");
    }
    if flag.via_script.is_some() {
        diagnostic.severity = Severity::Info;
    }
}

#[cfg(test)]
mod tests {
    use crate::diagnostics::testing::check_container;

    #[test]
    fn the_last_flag_wins_and_its_units_are_binary() {
        check_container(
            "
resources: {limits: {memory: 512M}}
env: [{name: JAVA_TOOL_OPTIONS, value: -Xmx4g}]
command: [java, -Xmx512M, -jar, app.jar]
#               ^^^^^^^^ heap-above-limit: more than
",
        );
        check_container(
            "resources: {limits: {memory: 1Gi}}\nenv: [{name: JAVA_TOOL_OPTIONS, value: -Xmx4g}]\nargs: [-Xmx512m]",
        );
    }

    #[test]
    fn node() {
        check_container(
            "
resources: {limits: {memory: 1Gi}}
env: [{name: NODE_OPTIONS, value: --max_old_space_size=4096}]
#                                 ^^^^^^^^^^^^^^^^^^^^^^^^^ heap-above-limit: 4Gi
",
        );
    }
}
