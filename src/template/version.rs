//! Versions and their ranges, as Helm reads them. Its ranges are not Cargo's.

use std::cmp::Ordering;
use std::fmt;

#[derive(Clone, Default)]
pub struct Version {
    pub numbers: [u64; 3],
    pub prerelease: String,
    pub metadata: String,
}

impl Version {
    /// A leading `v` and missing numbers are allowed.
    pub fn parse(text: &str) -> Option<Self> {
        Self::partial(text, false).map(|(version, _)| version)
    }

    /// With the count of numbers that are given before any wildcard.
    fn partial(text: &str, has_wildcards: bool) -> Option<(Self, usize)> {
        fn label(text: &str, sign: char) -> Option<(&str, String)> {
            let Some((rest, label)) = text.split_once(sign) else { return Some((text, String::new())) };
            let is_word =
                |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
            label.split('.').all(is_word).then(|| (rest, label.to_owned()))
        }
        let (text, metadata) = label(text.strip_prefix('v').unwrap_or(text), '+')?;
        let (text, prerelease) = label(text, '-')?;
        let (mut numbers, mut given) = ([0; 3], 0);
        for (at, part) in text.split('.').enumerate() {
            let slot = numbers.get_mut(at)?;
            if !(has_wildcards && ["x", "X", "*"].contains(&part)) {
                let number = part.parse().ok()?;
                if given == at {
                    (*slot, given) = (number, at + 1);
                }
            }
        }
        let is_padded =
            |word: &str| word.len() > 1 && word.starts_with('0') && word.bytes().all(|it| it.is_ascii_digit());
        (!prerelease.split('.').any(is_padded)).then_some((Self { numbers, prerelease, metadata }, given))
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        // A number comes before any word.
        fn words(label: &str) -> impl Iterator<Item = Result<u64, &str>> {
            label.split('.').map(|word| word.parse().map_err(|_| word))
        }
        let by_release = self.prerelease.is_empty().cmp(&other.prerelease.is_empty());
        self.numbers
            .cmp(&other.numbers)
            .then(by_release)
            .then_with(|| words(&self.prerelease).cmp(words(&other.prerelease)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        [('-', &self.prerelease), ('+', &self.metadata)]
            .into_iter()
            .filter(|(_, label)| !label.is_empty())
            .try_for_each(|(sign, label)| write!(f, "{sign}{label}"))
    }
}

/// Alternatives, in each of which all bounds must hold.
pub struct Range(Vec<Vec<Bound>>);

struct Bound {
    operator: &'static str,
    version: Version,
    /// How many of the version's numbers count.
    given: usize,
}

const OPERATORS: [&str; 12] = [">=", "=>", "<=", "=<", "!=", "~>", ">", "<", "=", "~", "^", ""];

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        let alternative = |text: &str| {
            let (mut bounds, mut rest) = (Vec::<Bound>::new(), text.trim());
            while !rest.is_empty() {
                let operator = match (rest.strip_prefix("- "), bounds.last_mut()) {
                    (Some(after), Some(lower)) => {
                        (lower.operator, rest) = (">=", after);
                        "<="
                    }
                    _ => {
                        OPERATORS.into_iter().find(|it| rest.starts_with(it)).inspect(|it| rest = &rest[it.len()..])?
                    }
                };
                rest = rest.trim_start();
                let end = rest.find(|it: char| it.is_whitespace() || it == ',').unwrap_or(rest.len());
                let (version, given) = Version::partial(&rest[..end], true)?;
                bounds.push(Bound { operator, version, given });
                rest = rest[end..].trim_start_matches(|it: char| it.is_whitespace() || it == ',');
            }
            (!bounds.is_empty()).then_some(bounds)
        };
        text.split("||").map(alternative).collect::<Option<_>>().map(Self)
    }

    pub fn contains(&self, version: &Version) -> bool {
        self.0.iter().any(|bounds| {
            let takes_prereleases = bounds.iter().any(|it| !it.version.prerelease.is_empty());
            (version.prerelease.is_empty() || takes_prereleases) && bounds.iter().all(|it| it.holds(version))
        })
    }
}

impl Bound {
    fn holds(&self, version: &Version) -> bool {
        let (order, given) = (version.compare(&self.version), self.given);
        let start = |count: usize| version.numbers[..count].cmp(&self.version.numbers[..count]);
        let rough = if given == 3 { order } else { start(given) };
        match self.operator {
            "" | "=" => order.is_ge() && rough.is_eq(),
            "!=" => rough.is_ne(),
            ">" if given == 0 => order.is_gt(),
            ">" => rough.is_gt(),
            "<" => order.is_lt(),
            ">=" | "=>" => order.is_ge(),
            "<=" | "=<" => rough.is_le(),
            "^" => {
                let fixed = self.version.numbers.iter().position(|it| *it > 0).map_or(given, |at| at + 1);
                order.is_ge() && start(fixed).is_eq()
            }
            _ => order.is_ge() && ((given == 3 && self.version.numbers == [0; 3]) || start(given.min(2)).is_eq()),
        }
    }
}
