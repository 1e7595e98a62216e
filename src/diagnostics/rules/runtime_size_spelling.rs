use crate::diagnostics::prelude::*;
use crate::kube::downward::Downward;
use crate::kube::runtime::{Flag, Flags, JVM_SIZES, NODE_OLD_SPACE, Notation};
use crate::kube::split_suffix;

pub static RULE: Rule = Rule {
    id: "runtime-size-spelling",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::HoldsInCustomResources],
    summary: "A size that the JVM, Node or Go cannot read, such as `-Xmx512Mi` or `GOMEMLIMIT=512Mi`.",
    why: "Each runtime has its own units, and none takes those of Kubernetes. The JVM wants `512m`, Go `512MiB` and \
          Node a bare number of mebibytes. All three stop at start on anything else.",
    example: Example::container("env: [{name: GOMEMLIMIT, value: 512Mi}]", "env: [{name: GOMEMLIMIT, value: 512MiB}]"),
    check: Check::Pod(check),
};

fn check<'a>(cx: &mut Context<'a>, pod: &Pod<'a>) {
    for container in &pod.containers {
        let variable = |name| {
            let node = container.env(name)?.get("value");
            node.str().is_some_and(|text| !text.is_empty()).then(|| Flag::of_variable(node))
        };
        kube::jvm::flags(container).all(JVM_SIZES).for_each(|flag| size(cx, flag, Notation::Jvm));
        Flags::node(container).all(NODE_OLD_SPACE).for_each(|flag| size(cx, flag, Notation::Node));
        variable("GOMEMLIMIT")
            .filter(|flag| flag.value != "off")
            .into_iter()
            .for_each(|flag| size(cx, flag, Notation::Go));
        if let Some(flag) = variable("GOMAXPROCS").filter(|flag| flag.value.parse::<u32>().is_err()) {
            let cores = Quantity::parse(flag.value).map(|cores| cores.ceil().max(1).to_string());
            let message = format!("GOMAXPROCS takes a whole number, so Go silently ignores {}.", code(flag.value));
            cx.report(&RULE, flag.node, message).offer(cores.and_then(|cores| fixes::change_to(flag.node, &cores)));
        }
    }
    for entry in Downward::all_in(pod).iter().filter(|entry| entry.variable == "GOMEMLIMIT") {
        let node = entry.node.get("divisor");
        if entry.divisor().is_some_and(|divisor| divisor > Quantity::whole(1)) {
            let message =
                "Go reads GOMEMLIMIT as bytes, so this divisor makes it tiny and the program collects without pause.";
            cx.report(&RULE, node, format!("{message} Use `1`."))
                .offer(fixes::change_to(node, "1").map(|fix| fix.safe_if(true)));
        }
    }
}

fn size(cx: &mut Context, flag: Flag, notation: Notation) {
    let (number, suffix) = split_suffix(flag.value);
    // Anything else may be a shell's variable or a tool's placeholder.
    let is_literal = !number.is_empty() && suffix.trim().bytes().all(|byte| byte.is_ascii_alphabetic());
    if !is_literal || notation.parse(flag.value).is_some() || flag.value.starts_with("0x") {
        return;
    }
    let unit = suffix
        .trim()
        .chars()
        .next()
        .map(|letter| letter.to_ascii_uppercase())
        .filter(|letter| "KMGT".contains(*letter));
    let meant = unit
        .and_then(|unit| Quantity::parse(&format!("{number}{unit}i")))
        .filter(|size| *size >= Quantity::mebibytes(1));
    let word = meant.map(|size| flag.with_value(&notation.spell(size)));
    let (runtime, rule) = match notation {
        Notation::Jvm => ("The JVM", "a whole number with `k`, `m` or `g`"),
        Notation::Node => ("Node", "a bare number of mebibytes"),
        Notation::Go => ("Go", "a whole number with `KiB`, `MiB` or `GiB`"),
    };
    let advice = word.as_ref().map_or(rule.to_owned(), |word| code(word));
    let condition = flag.via_script.map(|name| format!(" if the image passes {} on", code(name))).unwrap_or_default();
    let fix = word.and_then(|word| fixes::change_word(flag.node, flag.word, &word));
    cx.report(
        &RULE,
        flag.node,
        format!("{runtime} cannot read {}, and stops at start{condition}. Write {advice}.", code(flag.word)),
    )
    .offer(fix.map(|fix| fix.safe_if(suffix.contains('i'))));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostics::testing::check_fixes;

    #[test]
    fn only_the_flag_changes() {
        check_fixes(&RULE, "args: [\"-Da=b  -Xmx512Mi -ea\"]", &["safe: args: [\"-Da=b  -Xmx512m -ea\"]"]);
        check_fixes(&RULE, "args: [-Xms1.5g]", &["args: [-Xms1536m]"]);
        check_fixes(&RULE, "args: [--max-old-space-size=2Gi]", &["safe: args: [--max-old-space-size=2048]"]);
        check_fixes(&RULE, "args: [-Xmx$(HEAP)m, -Xss512k]", &[]);
    }
}
