//! The names that an object has had in a build, by which patches and references still find it.

use smol_str::SmolStr;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    pub name: SmolStr,
    /// `default` where none is stated, and empty for a kind that has none.
    pub namespace: SmolStr,
    /// The kind that the object had then, if a patch has changed it since. Otherwise empty.
    pub former_kind: SmolStr,
}

impl Identity {
    /// The kind that goes with this identity, for an object whose kind is now `current`.
    pub fn kind<'a>(&'a self, current: &'a str) -> &'a str {
        if self.former_kind.is_empty() { current } else { &self.former_kind }
    }
}

/// It leaves out the present kind, so that the objects of one application can share one.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct History {
    /// Oldest first. Kustomize notes one before most steps that may rename or move an object, even if they then do not.
    /// A reference is updated only if it names one of these.
    pub earlier: Vec<Identity>,
    pub now: Identity,
    /// Whether the object has a `metadata.namespace` now.
    pub states_namespace: bool,
    pub prefixes: Vec<SmolStr>,
    pub suffixes: Vec<SmolStr>,
}

impl History {
    pub fn all(&self) -> impl Iterator<Item = &Identity> + Clone {
        self.earlier.iter().chain([&self.now])
    }

    pub fn original(&self) -> &Identity {
        self.earlier.first().unwrap_or(&self.now)
    }

    /// Whether the outermost prefixes and suffixes of both agree, which tells the copies of one base apart.
    /// With `allows_none`, an object that has no prefixes or no suffixes agrees with any.
    pub fn has_affixes_like(&self, other: &Self, allows_none: bool) -> bool {
        [(&self.prefixes, &other.prefixes), (&self.suffixes, &other.suffixes)].into_iter().all(|(own, other)| {
            match (own.is_empty(), other.is_empty()) {
                (true, true) => true,
                (true, false) | (false, true) => allows_none,
                (false, false) => own.ends_with(other) || other.ends_with(own),
            }
        })
    }
}
