use crate::diagnostics::prelude::*;
use crate::kube::jvm;
use crate::kube::runtime::{Flag, Flags, JVM_INITIAL_HEAP, JVM_MAX_HEAP, Notation};

pub static RULE: Rule = Rule {
    id: "jvm-will-not-start",
    severity: Severity::Warning,
    enabled: true,
    traits: &[Trait::HoldsInCustomResources],
    summary: "JVM options that stop Java at start, such as `-Xmx512` or `-XX:MaxRAMPercentage=75%`.",
    why: "Java exits before it runs any of the application, so the container restarts for ever. A size with no unit is \
          bytes, a percentage takes no sign, the initial heap cannot be above the maximum, and only one collector may \
          be chosen.",
    example: Example::container("command: [java, -Xmx512, -jar, app.jar]", "command: [java, -Xmx512m, -jar, app.jar]"),
    check: Check::Container(check),
};

/// Options with a size, what it is the size of, and the kibibytes below which no JVM starts.
const LEAST_SIZES: [(&[&str], &str, i128); 4] = [
    (JVM_MAX_HEAP, "heap", 2048),
    (JVM_INITIAL_HEAP, "initial heap", 1024),
    (&["-Xss"], "stack", 100),
    (&["-XX:MaxMetaspaceSize="], "metaspace", 64),
];
const PERCENTAGES: &[&str] = &["-XX:MaxRAMPercentage=", "-XX:MinRAMPercentage=", "-XX:InitialRAMPercentage="];
const COLLECTORS: [&str; 5] = ["UseSerialGC", "UseParallelGC", "UseG1GC", "UseZGC", "UseShenandoahGC"];
/// The switches that are most often written as if they took a value.
const SWITCHES: [&str; 4] =
    ["UseContainerSupport", "ExitOnOutOfMemoryError", "HeapDumpOnOutOfMemoryError", "UseStringDeduplication"];

fn check<'a>(cx: &mut Context<'a>, _: &Pod<'a>, container: &Container<'a>) {
    let flags = jvm::flags(container);
    if flags.is_empty() {
        return;
    }
    let before = cx.count();
    sizes(cx, &flags);
    if cx.count() == before {
        initial_above_maximum(cx, &flags);
    }
    flags.all(PERCENTAGES).for_each(|flag| percentage(cx, flag));
    spelling(cx, &flags);
    collectors(cx, &flags);
}

fn report(cx: &mut Context, flag: Flag, problem: &str, meant: Option<String>) {
    let condition = flag.via_script.map(|name| format!(" if the image passes {} on", code(name))).unwrap_or_default();
    let advice = meant.as_deref().map(|word| format!(" Write {}.", code(word))).unwrap_or_default();
    let message = format!("{} {problem}, so Java stops at start{condition}.{advice}", code(flag.word));
    cx.report(&RULE, flag.node, message).offer(meant.and_then(|word| fixes::change_word(flag.node, flag.word, &word)));
}

fn sizes(cx: &mut Context, flags: &Flags) {
    for (names, noun, least) in LEAST_SIZES {
        let Some(flag) = flags.deciding(names).known() else { continue };
        let Some(size) = Notation::Jvm.parse(flag.value) else { continue };
        // Zero asks for the default, except as the maximum heap.
        if size.ceil() < least << 10 && (!size.is_zero() || names == JVM_MAX_HEAP) {
            let is_bare = flag.value.bytes().all(|byte| byte.is_ascii_digit()) && !size.is_zero();
            let unit = match (noun, size.ceil()) {
                ("stack", 128..) => "k",
                ("heap" | "initial heap", ..=16) => "g",
                _ => "m",
            };
            let problem = format!("is too small for the {noun}, at {}", phrase::bytes(size));
            report(cx, flag, &problem, (is_bare && size.ceil() < 1 << 16).then(|| format!("{}{unit}", flag.word)));
        }
    }
}

fn initial_above_maximum(cx: &mut Context, flags: &Flags) {
    let [Some(initial), Some(maximum)] = [JVM_INITIAL_HEAP, JVM_MAX_HEAP].map(|names| flags.deciding(names).known())
    else {
        return;
    };
    let sizes = Notation::Jvm.parse(initial.value).zip(Notation::Jvm.parse(maximum.value));
    // Two variables of a start script may well be meant for two JVMs.
    if sizes.is_some_and(|(initial, maximum)| initial > maximum) && initial.via_script == maximum.via_script {
        let problem = format!("is above the maximum heap, {}", code(maximum.word));
        report(cx, initial, &problem, Some(initial.with_value(maximum.value)));
    }
}

fn percentage(cx: &mut Context, flag: Flag) {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    match flag.value.strip_suffix('%') {
        Some(number) if is_number(number) => report(cx, flag, "takes no `%`", Some(flag.with_value(number))),
        None if is_number(flag.value) && flag.value.parse::<f64>().is_ok_and(|percent| percent > 100.0) => {
            report(cx, flag, "is above 100", None);
        }
        _ => {}
    }
}

fn spelling(cx: &mut Context, flags: &Flags) {
    let ignores_unknown = flags.all(&["-XX:+IgnoreUnrecognizedVMOptions"]).next().is_some();
    for flag in flags.all(&["-"]) {
        let Some((name, value)) = flag.word.split_at_checked("-Xmx".len()) else { continue };
        let size = value.trim_start_matches(['=', ':']);
        let setting = flag.word.strip_prefix("-XX:").unwrap_or_default();
        let is_switch = |name: &str| COLLECTORS.contains(&name) || SWITCHES.contains(&name);
        if let Some(known) = ["-Xmx", "-Xms", "-Xss"].into_iter().find(|it| it.eq_ignore_ascii_case(name)) {
            let meant = Notation::Jvm.parse(size).map(|_| format!("{known}{size}"));
            if name != known && meant.is_some() && flag.is_whole_argument && !ignores_unknown {
                report(cx, flag, "has the wrong capitals", meant);
            } else if name == known && size != value && meant.is_some() {
                report(cx, flag, "takes its size with nothing in between", meant);
            } else if name == known && flag.is_whole_argument && value.is_empty() {
                report(cx, flag, "needs its size in the same word", None);
            } else if name == known && flag.is_whole_argument && value.contains(" -") {
                report(cx, flag, "is several options in one argument", None);
            }
        } else if ignores_unknown {
            continue;
        } else if is_switch(setting.trim_end_matches("=true")) {
            let meant = format!("-XX:+{}", setting.trim_end_matches("=true"));
            report(cx, flag, "is a switch, which needs `+` or `-`", Some(meant));
        } else if let Some(rest) = setting.strip_prefix('+')
            && PERCENTAGES.iter().any(|name| rest.starts_with(&name["-XX:".len()..]))
        {
            report(cx, flag, "has a value, and so takes no `+`", Some(format!("-XX:{rest}")));
        }
    }
}

fn collectors(cx: &mut Context, flags: &Flags) {
    let mut chosen: Vec<Flag> = Vec::new();
    for flag in flags.all(&["-XX:+", "-XX:-"]).filter(|flag| COLLECTORS.contains(&flag.value)) {
        chosen.retain(|earlier| earlier.value != flag.value);
        chosen.extend(flag.word.starts_with("-XX:+").then_some(flag));
    }
    if let [.., first, second] = chosen[..]
        && first.via_script == second.via_script
        && first.is_whole_argument
        && second.is_whole_argument
    {
        report(cx, second, &format!("is a second collector beside {}", code(first.word)), None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostics::Within;
    use crate::diagnostics::testing::{assert_fixes_work, findings_of};

    /// Options, and whether `java OPTIONS -version` starts on OpenJDK 17.
    const VERDICTS: &[(&str, bool)] = &[
        ("-Xmx512", false),
        ("-Xmx1m", false),
        ("-Xmx0", false),
        ("-Xms512", false),
        ("-Xms1m", true),
        ("-Xms0", true),
        ("-Xms64m -Xmx32m", false),
        ("-Xms32m -Xmx32m", true),
        ("-XX:InitialHeapSize=64m -Xmx32m", false),
        ("-Xmx512 -Xmx64m", true),
        ("-Xss1", false),
        ("-Xss0", true),
        ("-Xss256k", true),
        ("-Xmn512", true),
        ("-XX:MaxMetaspaceSize=256", false),
        ("-XX:MaxMetaspaceSize=1m", true),
        ("-XX:MaxRAMPercentage=75%", false),
        ("-XX:MaxRAMPercentage=75", true),
        ("-XX:MaxRAMPercentage=101", false),
        ("-XX:InitialRAMPercentage=50 -XX:MaxRAMPercentage=10", true),
        ("-XX:+MaxRAMPercentage=75", false),
        ("-XX:UseG1GC", false),
        ("-XX:UseG1GC=true", false),
        ("-Xmx=512m", false),
        ("-Xmx", false),
        ("-xmx512m", false),
        ("-XX:+IgnoreUnrecognizedVMOptions -xmx1g", true),
        ("-XX:+IgnoreUnrecognizedVMOptions -Xmx=1g", false),
        ("-XX:+UseG1GC -XX:+UseZGC", false),
        ("-XX:+UseG1GC -XX:-UseG1GC -XX:+UseZGC", true),
    ];

    #[test]
    fn it_agrees_with_java_wherever_the_options_are_written() {
        for (options, starts) in VERDICTS {
            for container in [
                format!("command: [java, {}, -jar, app.jar]", options.replace(' ', ", ")),
                format!("command: [sh, -c, 'cd /app && exec java {options} Main']"),
                format!("env: [{{name: JAVA_TOOL_OPTIONS, value: '{options}'}}]"),
            ] {
                let text = Within::Container.wrap(&container);
                let found = findings_of(&text, &RULE).iter().filter(|it| it.diagnostic.rule.id == RULE.id).count();
                assert_eq!(found, usize::from(!starts), "{container}");
                assert_fixes_work(&text, &RULE);
            }
            let text = Within::Container.wrap(&format!("command: [sh, -c, 'java -jar app.jar {options}']"));
            assert!(findings_of(&text, &RULE).iter().all(|it| it.diagnostic.rule.id != RULE.id), "{options}");
        }
    }
}
