//! The place being completed, as the providers see it.

use std::path::Path;

use super::snippet::{Snippet, escape};
use super::{Completion, CompletionKind, Replaces};
use crate::ide::Analysis;
use crate::kube::is_manifest;
use crate::model::{File, PatchSchema};
use crate::schema::{Schema, Type};
use crate::workspace::Scope;
use crate::yaml::{Caret, Node, Style};

/// The keys that may be written before `apiVersion` and `kind` are both there.
const EARLY_KEYS: [&str; 6] = ["apiVersion", "kind", "metadata", "spec", "data", "stringData"];
/// How the names of other tools' files start.
const OTHER_FILES: [&str; 8] =
    ["compose.", "docker-compose", "values.", "values-", "Chart.", "kustomization.", "action.", "."];

pub struct Spot<'a> {
    pub analysis: Analysis<'a>,
    pub caret: &'a Caret,
    /// The key or the value that is being typed.
    pub node: Node<'a>,
    pub document_offset: u32,
    /// `None` until `apiVersion` and `kind` are written.
    pub scope: Option<Scope<'a>>,
    /// The top of the object, finished or not.
    pub root: Node<'a>,
    /// The map that a key here would join.
    pub map: Option<Node<'a>>,
    /// What a value here would replace. A lone word below a key or after a dash may become either.
    pub value: Option<Node<'a>>,
    /// The schema of `map`, or else of `value`.
    pub schema: Option<Schema<'a>>,
    /// A key here starts a list item, whose dash is still to be written.
    pub needs_dash: bool,
}

impl<'a> Spot<'a> {
    /// `None` in YAML that is no manifest and is not becoming one. `node` is the caret's own, or what a chart makes of it.
    pub fn new(
        analysis: Analysis<'a>,
        (caret, node): (&'a Caret, Node<'a>),
        document_offset: u32,
        scope: Option<Scope<'a>>,
        patched: Option<PatchSchema<'a>>,
    ) -> Option<Self> {
        let root = match &scope {
            Some(scope) => scope.object.root(),
            None => node.parent().filter(|map| is_unfinished_object(analysis.file, *map, node))?,
        };
        let map = if node.is_key() { node.parent() } else { None };
        let value = map.map_or(Some(node), |map| (map.len() == 1 && !caret.has_colon).then_some(map));
        let mut schema = match patched {
            Some(patched) if root.parent().is_none() => patched.schema_at(map.unwrap_or(node)),
            _ => scope.as_ref().and_then(|scope| scope.schema_at(map.unwrap_or(node))),
        };
        let is_first_item = map.is_some() && value.is_some() && schema.is_some_and(|it| it.ty() == Type::List);
        let is_first_item = is_first_item && caret.context == Style::Block;
        if is_first_item {
            schema = schema.and_then(Schema::item);
        }
        let needs_dash = is_first_item || caret.lacks_dash;
        Some(Self { analysis, caret, node, document_offset, scope, root, map, value, schema, needs_dash })
    }

    /// The value being typed, if it is that of `key`, and the map that holds it.
    pub fn value_of(&self, key: &str) -> Option<Node<'a>> {
        self.value.filter(|value| self.map.is_none() && value.name() == key)?.parent()
    }

    pub fn dash(&self) -> &'static str {
        if self.needs_dash { "- " } else { "" }
    }

    /// Where a key here starts, relative to the line's indentation.
    pub fn column(&self) -> usize {
        self.caret.column + self.dash().len()
    }

    /// An item that writes a string.
    pub fn string(&self, text: &str, kind: CompletionKind) -> Completion {
        let snippet = Snippet::text(&format!("{}{}", self.dash(), self.caret.string(text)));
        Completion::new(text, kind, snippet)
    }

    /// An item that writes one of the only strings that are valid here.
    pub fn choice(&self, text: &str, kind: CompletionKind) -> Completion {
        self.string(text, kind).replacing(Replaces::StartOfChoice)
    }

    /// An item that writes a key, and leaves the cursor where a value of type `ty` starts.
    pub fn key(&self, name: &str, ty: Type) -> Completion {
        let (list_step, map_step) = self.caret.steps();
        let below = |step: usize| format!(":\n{}", " ".repeat(self.column() + step));
        let rest = match (ty, self.caret.context) {
            _ if self.caret.has_colon => String::new(),
            (Type::List, Style::Block) => below(list_step) + "- ",
            (Type::Object | Type::Map, Style::Block) => below(map_step),
            (Type::List, _) => ": [$0]".into(),
            (Type::Object | Type::Map, _) => ": {$0}".into(),
            (Type::String | Type::Bytes | Type::Time | Type::Quantity, _) if self.caret.tree.is_json() => {
                ": \"$0\"".into()
            }
            _ if self.caret.lacks_comma => ": $0".into(),
            _ => ": ".into(),
        };
        let markup = format!("{}{}{rest}", self.dash(), escape(&self.caret.string(name)));
        // The keys of most maps are free, and an editor would offer the words of the file in their place.
        let has_known_keys =
            ty != Type::Map || ["requests", "limits", "hard", "selector", "matchLabels"].contains(&name);
        let opens_values = !self.caret.has_colon && has_known_keys;
        let replaces = match self.caret.has_colon {
            false => Replaces::KeyWithoutColon,
            true if self.schema.is_some_and(|it| it.other_keys().is_none()) => Replaces::StartOfChoice,
            true => Replaces::Nothing,
        };
        Completion { opens_values, replaces, ..Completion::new(name, CompletionKind::Key, Snippet::new(markup)) }
    }
}

fn is_unfinished_object(file: &File, map: Node, caret: Node) -> bool {
    let keys = || map.entries().filter(|(_, value)| value.key() != caret).map(|(key, _)| key);
    match map.parent() {
        _ if !map.is_map() => false,
        Some(list) => {
            let in_list = list.parent().is_some_and(|outer| outer.get("kind").text().ends_with("List"));
            list.is_seq() && list.name() == "items" && in_list && is_manifest(map.tree())
        }
        None if keys().next().is_some() => has_only_early_keys(keys()),
        None => {
            let trees = file.stream.documents().iter().map(|document| &document.tree);
            let mut others = trees.filter(|tree| tree.root().len() > 1);
            file.is_manifest() || (others.next().is_none() && !is_other_tools(file.path()))
        }
    }
}

/// Whether these are the keys of a manifest that is just begun.
pub fn has_only_early_keys<'a>(keys: impl Iterator<Item = &'a str>) -> bool {
    let keys: Vec<&str> = keys.take(EARLY_KEYS.len() + 1).collect();
    keys.iter().all(|key| EARLY_KEYS.contains(key)) && keys.iter().any(|key| EARLY_KEYS[..3].contains(key))
}

fn is_other_tools(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    OTHER_FILES.iter().any(|start| name.starts_with(start))
        || [".json", ".tpl", ".txt"].iter().any(|end| name.ends_with(end))
        || path.components().any(|part| part.as_os_str() == ".github")
}
