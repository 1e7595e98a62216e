use std::fmt;
use std::str::FromStr;

/// A Kubernetes release, by its minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u8);

impl Version {
    pub const OLDEST: Self = Self(30);
    pub const NEWEST: Self = Self(37);
    /// The release whose real server supplied the allowed values. Later ones may allow more.
    pub const OBSERVED: Self = Self(34);

    /// Whether this is 1.`minor` or later.
    pub fn since(self, minor: u8) -> bool {
        self.0 >= minor
    }
}

impl Default for Version {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

impl FromStr for Version {
    type Err = String;

    /// Takes `1.34`, and what `kubectl version` prints: `v1.34.3`, `v1.34.3-eks-113cf36`.
    fn from_str(text: &str) -> Result<Self, String> {
        let supported = Self::OLDEST.0..=Self::NEWEST.0;
        let minor = text.trim().trim_start_matches('v').strip_prefix("1.").and_then(|rest| rest.split('.').next());
        match minor.and_then(|minor| minor.parse().ok()) {
            Some(minor) if supported.contains(&minor) => Ok(Self(minor)),
            _ => {
                let list: Vec<String> = supported.map(|minor| Self(minor).to_string()).collect();
                Err(format!("unknown Kubernetes version {text:?}; choose one of {}", list.join(", ")))
            }
        }
    }
}

/// The supported releases that have a field or a kind, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Versions {
    pub since: Version,
    pub until: Version,
}

impl Versions {
    pub const ALL: Self = Self { since: Version::OLDEST, until: Version::NEWEST };

    pub fn contains(self, version: Version) -> bool {
        self.since <= version && version <= self.until
    }
}
