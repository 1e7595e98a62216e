//! What the JVM, Node and Go make of a container's flags, variables and limits.

use super::{Container, Quantity};
use crate::yaml::Node;

/// One flag, such as `-Xmx512m`, and the value that holds it.
#[derive(Clone, Copy)]
pub struct Flag<'a> {
    pub node: Node<'a>,
    pub word: &'a str,
    /// The text after the flag's name.
    pub value: &'a str,
    /// The variable that it is in, if only the image's start script would pass that on.
    pub via_script: Option<&'a str>,
}

/// Ways to spell a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// An integer with an optional binary `k`, `m`, `g` or `t`.
    Jvm,
    /// An integer number of mebibytes.
    Node,
    /// An integer with an optional `B`, `KiB`, `MiB`, `GiB` or `TiB`.
    Go,
}

impl Notation {
    pub fn parse(self, text: &str) -> Option<Quantity> {
        let (digits, suffix) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let power = match self {
            Self::Jvm => ["", "k", "m", "g", "t"].iter().position(|unit| unit.eq_ignore_ascii_case(suffix))?,
            Self::Go => ["B", "KiB", "MiB", "GiB", "TiB"]
                .iter()
                .position(|unit| *unit == suffix)
                .or(suffix.is_empty().then_some(0))?,
            Self::Node => suffix.is_empty().then_some(2)?,
        };
        Some(Quantity::whole(i128::from(digits.parse::<u64>().ok()?) << (10 * power)).rounded_up_to(0))
    }

    /// `size`, rounded down to whole mebibytes.
    pub fn spell(self, size: Quantity) -> String {
        let mebibytes = (size.ceil() >> 20).max(1);
        match (self, mebibytes % 1024) {
            (Self::Jvm, 0) => format!("{}g", mebibytes / 1024),
            (Self::Jvm, _) => format!("{mebibytes}m"),
            (Self::Go, 0) => format!("{}GiB", mebibytes / 1024),
            (Self::Go, _) => format!("{mebibytes}MiB"),
            (Self::Node, _) => mebibytes.to_string(),
        }
    }
}

/// The values that a runtime reads its flags from, weakest first.
pub struct Flags<'a> {
    sources: Vec<(Node<'a>, Option<&'a str>)>,
    /// Whether flags may also come from somewhere that the manifest does not show.
    pub is_partial: bool,
}

impl<'a> Flags<'a> {
    pub fn jvm(container: &Container<'a>) -> Self {
        let line: Vec<Node> = command_line(container).collect();
        let mut flags = Self { sources: Vec::new(), is_partial: !container.node.get("envFrom").is_absent() };
        // The JVM never reads `JAVA_OPTS` and its kin. A start script does, or the command names it.
        let (mut scripted, mut named) = (Vec::new(), Vec::new());
        for entry in container.node.get("env").items() {
            let name = entry.get("name").text();
            if name.ends_with("_OPTS")
                || (name.ends_with("_OPTIONS")
                    && !name.contains("JAVA_TOOL")
                    && !matches!(name, "JDK_JAVA_OPTIONS" | "_JAVA_OPTIONS"))
            {
                let is_named = line.iter().any(|word| word.text().contains(name));
                if is_named { named.push((entry, None)) } else { scripted.push((entry, Some(name))) }
            }
        }
        let own = |name| container.env(name).map(|entry| (entry, None));
        flags.add_variables(
            scripted.into_iter().chain(own("JAVA_TOOL_OPTIONS")).chain(own("JDK_JAVA_OPTIONS")).chain(named),
        );
        flags.sources.extend(line.into_iter().map(|word| (word, None)));
        flags.add_variables(own("_JAVA_OPTIONS").into_iter());
        flags
    }

    pub fn node(container: &Container<'a>) -> Self {
        let mut flags = Self { sources: Vec::new(), is_partial: false };
        flags.add_variables(container.env("NODE_OPTIONS").map(|entry| (entry, None)).into_iter());
        flags.sources.extend(command_line(container).map(|word| (word, None)));
        flags
    }

    fn add_variables(&mut self, entries: impl Iterator<Item = (Node<'a>, Option<&'a str>)>) {
        for (entry, via_script) in entries {
            self.is_partial |= entry.get("value").str().is_none();
            self.sources.push((entry.get("value"), via_script));
        }
    }

    /// Each flag that starts with one of `names`, weakest first.
    pub fn all(&self, names: &'static [&'static str]) -> impl Iterator<Item = Flag<'a>> + '_ {
        self.sources.iter().filter(|(node, _)| node.text().contains('-')).flat_map(move |&(node, via_script)| {
            let words = node.text().split(|it: char| it.is_whitespace() || "\"';,".contains(it));
            words.filter_map(move |word| {
                Some(Flag { node, word, value: names.iter().find_map(|name| word.strip_prefix(name))?, via_script })
            })
        })
    }
}

fn command_line<'a>(container: &Container<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    container.node.get("command").items().chain(container.node.get("args").items())
}

pub const JVM_MAX_HEAP: &[&str] = &["-Xmx", "-XX:MaxHeapSize="];
pub const JVM_SIZES: &[&str] =
    &["-Xmx", "-Xms", "-Xmn", "-Xss", "-XX:MaxHeapSize=", "-XX:MaxMetaspaceSize=", "-XX:MaxDirectMemorySize="];
pub const NODE_OLD_SPACE: &[&str] = &["--max-old-space-size=", "--max_old_space_size="];

/// What decides the size of a heap.
#[derive(Clone, Copy)]
pub enum Sizing<'a> {
    Fixed(Flag<'a>),
    Percentage(Flag<'a>),
    /// The JVM's own choice.
    Default,
}

pub struct Heap<'a> {
    pub notation: Notation,
    pub size: Quantity,
    pub sizing: Sizing<'a>,
}

impl<'a> Heap<'a> {
    /// The most that the container's runtime lets its heap grow to, given the memory limit.
    pub fn of(container: &Container<'a>, limit: Option<Quantity>) -> Option<Self> {
        let fixed = |notation: Notation, flag: Flag<'a>| {
            Some(Self { notation, size: notation.parse(flag.value)?, sizing: Sizing::Fixed(flag) })
        };
        let flags = Flags::jvm(container);
        if let Some(flag) = flags.all(JVM_MAX_HEAP).last() {
            return fixed(Notation::Jvm, flag);
        }
        if let Some(flag) = Flags::node(container).all(NODE_OLD_SPACE).last() {
            return fixed(Notation::Node, flag);
        }
        if let Some(node) = container.env("GOMEMLIMIT").map(|entry| entry.get("value")) {
            return fixed(Notation::Go, Flag { node, word: node.text(), value: node.text(), via_script: None });
        }
        let percentage = flags.all(&["-XX:MaxRAMPercentage="]).last();
        let is_tuned = flags.all(&["-XX:MaxRAM=", "-XX:MaxRAMFraction=", "-XX:MinRAMPercentage="]).next().is_some();
        if is_tuned || (percentage.is_none() && (flags.is_partial || !runs_jvm(container))) {
            return None;
        }
        let share =
            percentage.map_or(Some(Quantity::whole(25)), |flag| Quantity::parse(flag.value))?.milli().clamp(0, 100_000);
        let least =
            flags.all(&["-Xms"]).last().and_then(|flag| Notation::Jvm.parse(flag.value)).unwrap_or(Quantity::ZERO);
        let size = jvm_heap(limit?.ceil(), share).max(least);
        Some(Self { notation: Notation::Jvm, size, sizing: percentage.map_or(Sizing::Default, Sizing::Percentage) })
    }
}

/// HotSpot's choice for `memory` bytes, with `share` in thousandths of a percent.
fn jvm_heap(memory: i128, share: i128) -> Quantity {
    /// 124.8Mi: below twice this, the heap is half of memory whatever the percentage.
    const SMALL: i128 = 130_862_280;
    const ALIGNMENT: i128 = 2 << 20;
    let bytes = if memory / 2 < SMALL { memory / 2 } else { (memory * share / 100_000).max(SMALL) };
    Quantity::mebibytes((bytes + ALIGNMENT - 1) / ALIGNMENT * 2)
}

/// Only where the JVM is started directly or its own variable is set: a start script often sizes the heap itself.
fn runs_jvm(container: &Container) -> bool {
    let is_java = |word: &str| word == "java" || word.ends_with("/java");
    let image = container.node.get("image").text();
    command_line(container).any(|word| word.text().split_whitespace().any(is_java))
        || ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].iter().any(|name| container.env(name).is_some())
        || (["openjdk", "temurin", "corretto"].iter().any(|name| image.contains(name))
            && container.node.get("command").is_absent())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_heap_is_what_hotspot_picks() {
        for (memory, heap) in [(128, 64), (256, 126), (500, 126), (2048, 512)] {
            assert_eq!(jvm_heap(memory << 20, 25_000), Quantity::mebibytes(heap), "{memory}Mi");
        }
        assert_eq!(jvm_heap(200 << 20, 75_000), Quantity::mebibytes(100));
    }
}
