use crate::diagnostics::prelude::*;
use crate::kube::runtime::{Heap, Sizing};

pub static RULE: Rule = Rule {
    id: "jvm-default-heap",
    severity: Severity::Info,
    enabled: true,
    traits: &[],
    summary: "A JVM that takes its default heap, a quarter of the memory limit.",
    why: "The default suits a machine that runs other things. In a container, most of the limit is then never used.",
    example: Example::container(
        "command: [java, -jar, app.jar]\nresources: {limits: {memory: 2Gi}}",
        "command: [java, -XX:MaxRAMPercentage=75, -jar, app.jar]\nresources: {limits: {memory: 2Gi}}",
    ),
    check: Check::Container(check),
};

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>) {
    const FLAG: &str = "-XX:MaxRAMPercentage=75.0";
    const VARIABLE: &str = "JAVA_TOOL_OPTIONS";
    let node = container.resources.node.at("limits.memory");
    let Some(limit) = Quantity::of(node).filter(|limit| *limit >= Quantity::mebibytes(512)) else { return };
    let Some(heap) =
        Heap::of(container, Some(limit)).filter(|it| matches!(it.sizing, Sizing::Default) && it.size * 3 < limit)
    else {
        return;
    };
    let changes = match container.env(VARIABLE).map(|entry| entry.get("value")) {
        Some(value) => {
            edit::replace(value, Literal::str(format!("{} {FLAG}", value.text().trim_end()))).map(|it| vec![it])
        }
        None => fixes::add_item(
            container.node,
            "env",
            Literal::map([("name", Literal::str(VARIABLE)), ("value", Literal::str(FLAG))]),
        ),
    };
    let message = format!(
        "With no heap flag, the JVM takes a quarter of this: {}. Set `{FLAG}` to use more.",
        phrase::binary(heap.size)
    );
    cx.report(&RULE, node, message).fix("Let the heap take 75% of the limit", changes.unwrap_or_default());
}
