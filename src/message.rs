//! Text for people that may quote a user's files, and so cannot be printed until it is checked for secrets.
//!
//! A message is written with `format!`, and each quotation in it stands in backticks, as [`crate::phrase::code`] puts
//! it. The message keeps where the quoted values are written. It has no `Display`, `Debug`, `Deref`, `AsRef` or
//! `Serialize`: only [`Message::show`] gives its text back.

use std::cmp::Ordering;
use std::ops::{Add, AddAssign};
use std::path::Path;
use std::sync::Arc;

use crate::yaml::{Computed, Node, Place, Tree};

/// Stands for hidden text. Always the same length, since the length of a password is worth hiding too.
pub const MASK: &str = "********";

#[derive(Clone, Default)]
pub struct Message {
    text: String,
    /// Boxed, since most notes and titles have none.
    origins: Option<Box<Origins>>,
}

/// Where the values that a text may quote are written.
#[derive(Clone, Default)]
pub struct Origins {
    /// The values that the text is about. It may quote any piece of them.
    pub places: Vec<Place>,
    /// The other files that its object is made from. It may quote whole values from there.
    pub files: Vec<Arc<Path>>,
    /// What it may quote that was worked out from other values.
    pub computed: Vec<Arc<Computed>>,
    /// Whether a chart's author worded it, so that any secret from those files may stand anywhere in it.
    pub is_worded_by_chart: bool,
}

/// The check that a message passes on its way out. Only the module `secrets` implements it.
pub trait SecretCheck {
    fn masked(&self, text: &str, origins: &Origins) -> String;
}

impl Message {
    pub fn new(text: impl Into<String>, origins: Origins) -> Self {
        Self { text: text.into(), origins: (!origins.is_empty()).then(|| Box::new(origins)) }
    }

    /// The text, with a mask in place of each secret.
    pub fn show(&self, secrets: &impl SecretCheck) -> String {
        secrets.masked(&self.text, self.origins())
    }

    /// For the tests of rules and features, whose inputs have no secrets.
    #[cfg(any(test, fuzzing))]
    pub fn unchecked(&self) -> String {
        self.text.clone()
    }

    pub fn origins(&self) -> &Origins {
        static NONE: Origins =
            Origins { places: Vec::new(), files: Vec::new(), computed: Vec::new(), is_worded_by_chart: false };
        self.origins.as_deref().unwrap_or(&NONE)
    }

    pub fn origins_mut(&mut self) -> &mut Origins {
        self.origins.get_or_insert_default()
    }

    pub fn prepend(&mut self, text: &str) {
        self.text.insert_str(0, text);
    }

    pub fn append(&mut self, other: &Self) {
        self.text += &other.text;
        self.origins_mut().add(other.origins());
    }
}

impl Origins {
    pub fn at(place: Place) -> Self {
        Self { places: vec![place], ..Self::default() }
    }

    pub fn of_node(node: Node) -> Self {
        let mut origins = Self::of_tree(node.tree());
        origins.add_node(node);
        origins
    }

    /// For a text about an object as a whole.
    pub fn of_tree(tree: &Tree) -> Self {
        let mut origins = Self::default();
        origins.add_tree(tree);
        origins
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty() && self.files.is_empty() && self.computed.is_empty()
    }

    pub fn add_node(&mut self, node: Node) {
        self.add_computed(node.tree().computed());
        for origin in node.origins() {
            self.add_place(origin.mark());
        }
    }

    pub fn add_computed(&mut self, all: &[Arc<Computed>]) {
        for computed in all {
            if !self.computed.iter().any(|known| Arc::ptr_eq(known, computed)) {
                self.computed.push(computed.clone());
            }
        }
    }

    pub fn add_tree(&mut self, tree: &Tree) {
        self.add_computed(tree.computed());
        for source in tree.sources() {
            self.add_file(source.file());
        }
    }

    pub fn add_place(&mut self, place: Place) {
        if !self.places.contains(&place) {
            self.places.reserve_exact(1);
            self.places.push(place);
        }
    }

    pub fn add_file(&mut self, file: &Arc<Path>) {
        if !self.files.iter().any(|known| Arc::ptr_eq(known, file)) {
            self.files.push(file.clone());
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.is_worded_by_chart |= other.is_worded_by_chart;
        self.add_computed(&other.computed);
        for place in &other.places {
            self.add_place(place.clone());
        }
        for file in &other.files {
            self.add_file(file);
        }
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self::new(text, Origins::default())
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        Self::new(text, Origins::default())
    }
}

impl From<&String> for Message {
    fn from(text: &String) -> Self {
        Self::new(text, Origins::default())
    }
}

impl AddAssign<&str> for Message {
    fn add_assign(&mut self, text: &str) {
        self.text += text;
    }
}

impl Add<&str> for Message {
    type Output = Self;

    fn add(mut self, text: &str) -> Self {
        self += text;
        self
    }
}

/// Two messages are equal when they read the same, wherever their values are written.
impl PartialEq for Message {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Message {}

impl PartialOrd for Message {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Message {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}
