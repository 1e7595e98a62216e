//! What the JVM, Node and Go make of a container's flags, variables and limits.

use super::{Container, Quantity, Value, jvm, shell};
use crate::yaml::Node;

/// One word of a command line or a variable, and the value that holds it.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub node: Node<'a>,
    pub text: &'a str,
    /// The variable that it is in, if only the image's start script would pass that on.
    pub via_script: Option<&'a str>,
    /// Whether the runtime gets exactly this word, which is not so of one that was picked out of an unknown script.
    pub is_whole_argument: bool,
}

impl<'a> Word<'a> {
    /// Whatever looks like a word in a value whose grammar is not known.
    pub fn all_in(node: Node<'a>) -> impl Iterator<Item = Self> {
        Self::split(node, node.text())
    }

    pub fn split(node: Node<'a>, text: &'a str) -> impl Iterator<Item = Self> {
        let words = text.split(|it: char| it.is_whitespace() || "\"';,".contains(it)).filter(|it| !it.is_empty());
        words.map(move |text| Self { node, text, via_script: None, is_whole_argument: false })
    }
}

/// One flag, such as `-Xmx512m`. The fields that it shares with [`Word`] mean the same.
#[derive(Clone, Copy)]
pub struct Flag<'a> {
    pub node: Node<'a>,
    pub word: &'a str,
    /// The text after the flag's name.
    pub value: &'a str,
    pub via_script: Option<&'a str>,
    pub is_whole_argument: bool,
}

impl<'a> Flag<'a> {
    /// The whole value of a variable such as `GOMEMLIMIT`.
    pub fn of_variable(node: Node<'a>) -> Self {
        Self { node, word: node.text(), value: node.text(), via_script: None, is_whole_argument: true }
    }

    /// The same flag with another value.
    pub fn with_value(&self, value: &str) -> String {
        format!("{}{value}", &self.word[..self.word.len() - self.value.len()])
    }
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

/// The options that a runtime is given, weakest first.
#[derive(Default)]
pub struct Flags<'a> {
    pub(super) words: Vec<Word<'a>>,
    /// How many of the words come before something unknown, which may override them.
    pub(super) overridable: usize,
    /// Whether flags may also come from somewhere that the manifest does not show.
    pub is_partial: bool,
}

impl<'a> Flags<'a> {
    pub fn node(container: &Container<'a>) -> Self {
        let mut flags = Self::default();
        container.env("NODE_OPTIONS").into_iter().for_each(|entry| flags.add_variable(entry, None));
        let items = command_line(container).filter(|item| item.text().contains("--max"));
        items.flat_map(Word::all_in).for_each(|word| flags.add_if_option(word));
        flags
    }

    pub(super) fn add_variable(&mut self, entry: Node<'a>, via_script: Option<&'a str>) {
        let node = entry.get("value");
        if node.str().is_none() && (node.is_set() || entry.get("valueFrom").is_set()) {
            self.add_unknown();
        }
        for text in shell::commands(node.text()).into_iter().flatten() {
            match via_script.is_some() && text.contains([',', '"', '\'']) {
                true => Word::split(node, text).for_each(|word| self.add_if_option(Word { via_script, ..word })),
                false => self.add_if_option(Word { node, text, via_script, is_whole_argument: true }),
            }
        }
    }

    pub(super) fn add_if_option(&mut self, word: Word<'a>) {
        self.words.extend(word.text.starts_with('-').then_some(word));
        self.is_partial |= word.text.starts_with('$');
    }

    pub(super) fn add_unknown(&mut self) {
        (self.overridable, self.is_partial) = (self.words.len(), true);
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Each flag that starts with one of `names`, weakest first.
    pub fn all(&self, names: &'static [&'static str]) -> impl Iterator<Item = Flag<'a>> + '_ {
        Self::among(&self.words, names)
    }

    /// The flag of these names that wins.
    pub fn deciding(&self, names: &'static [&'static str]) -> Value<Flag<'a>> {
        match Self::among(&self.words[self.overridable..], names).last() {
            Some(flag) => Value::Known(flag),
            None if self.all(names).next().is_some() => Value::Unknown,
            None => Value::Absent,
        }
    }

    fn among<'w>(words: &'w [Word<'a>], names: &'static [&'static str]) -> impl Iterator<Item = Flag<'a>> + 'w {
        words.iter().filter_map(move |&Word { node, text, via_script, is_whole_argument }| {
            let value = names.iter().find_map(|name| text.strip_prefix(name))?;
            Some(Flag { node, word: text, value, via_script, is_whole_argument })
        })
    }
}

pub(super) fn command_line<'a>(container: &Container<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    container.node.get("command").items().chain(container.node.get("args").items())
}

pub const JVM_MAX_HEAP: &[&str] = &["-Xmx", "-XX:MaxHeapSize="];
pub const JVM_INITIAL_HEAP: &[&str] = &["-Xms", "-XX:InitialHeapSize=", "-XX:MinHeapSize="];
pub const JVM_SIZES: &[&str] = &[
    "-Xmx",
    "-Xms",
    "-Xmn",
    "-Xss",
    "-XX:MaxHeapSize=",
    "-XX:InitialHeapSize=",
    "-XX:MinHeapSize=",
    "-XX:MaxRAM=",
    "-XX:MetaspaceSize=",
    "-XX:MaxMetaspaceSize=",
    "-XX:MaxDirectMemorySize=",
    "-XX:ReservedCodeCacheSize=",
];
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
        let flags = jvm::flags(container);
        match flags.deciding(JVM_MAX_HEAP) {
            Value::Absent => {}
            flag => return fixed(Notation::Jvm, flag.known()?),
        }
        if let Some(flag) = Flags::node(container).all(NODE_OLD_SPACE).last() {
            return fixed(Notation::Node, flag);
        }
        if let Some(entry) = container.env("GOMEMLIMIT") {
            return fixed(Notation::Go, Flag::of_variable(entry.get("value")));
        }
        let percentage = flags.deciding(&["-XX:MaxRAMPercentage="]);
        let share = match percentage {
            Value::Known(flag) => Quantity::parse(flag.value).filter(|percent| *percent <= Quantity::whole(100))?,
            Value::Absent => Quantity::whole(25),
            Value::Unknown => return None,
        };
        let size = jvm_heap(limit?.ceil(), share.milli().max(0));
        // With no maximum given, the JVM raises its own choice to the initial heap.
        let initial = flags.deciding(JVM_INITIAL_HEAP).known().and_then(|flag| fixed(Notation::Jvm, flag));
        if let Some(initial) = initial.filter(|initial| initial.size > size) {
            return (!flags.is_partial || initial.size >= limit?).then_some(initial);
        }
        let is_tuned = flags.all(&["-XX:MaxRAM=", "-XX:MaxRAMFraction=", "-XX:MinRAMPercentage="]).next().is_some();
        if is_tuned || (percentage.is_absent() && (flags.is_partial || !jvm::is_started_plainly(container))) {
            return None;
        }
        Some(Self {
            notation: Notation::Jvm,
            size,
            sizing: percentage.known().map_or(Sizing::Default, Sizing::Percentage),
        })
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
