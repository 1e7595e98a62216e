//! Finding the text that may be a Secret's value.
//!
//! In a Secret everything is hidden but what is known to be harmless: its kind, its metadata and the keys of its data.
//! That covers comments, tags and values that were indented wrongly, however the parser happened to read them.

use memchr::memmem;

use super::helm::{CHART_FILE, may_hold_values};
use super::{File, Workspace};
use crate::text::{Span, lines};
use crate::yaml::{Node, Style, Tree};

/// Stands for hidden text. Always the same length, since the length of a password is worth hiding too.
pub const MASK: &str = "********";

/// The top-level keys of a Secret whose values say what it is.
const PUBLIC: &[&str] = &["apiVersion", "kind", "type", "immutable"];
const PUBLIC_METADATA: &[&str] = &["name", "generateName", "namespace", "uid", "resourceVersion", "creationTimestamp"];

impl Workspace {
    /// The stretches of `file` that must never be printed, in order and apart from each other.
    pub fn secret_spans(&self, file: &File) -> Vec<Span> {
        let documents = file.stream.documents().iter();
        documents
            .flat_map(|it| self.secrets_in(file, &it.tree).into_iter().map(|span| span.shifted(it.offset)))
            .collect()
    }

    pub fn is_secret_at(&self, file: &File, offset: u32) -> bool {
        let document = file.stream.document_at(offset);
        self.secrets_in(file, &document.tree).iter().any(|span| span.touches(offset - document.offset))
    }

    /// Whether a part of a value, which may be a rendered one, is written where a Secret's values are.
    pub fn holds_secret(&self, value: Node) -> bool {
        let mut by_document = rustc_hash::FxHashMap::default();
        let mut written = value.descendants().filter(|it| it.is_written()).flat_map(Node::origins);
        written.any(|node| {
            let hidden =
                || self.file(node.tree().file()).map(|file| self.secrets_in(file, node.tree())).unwrap_or_default();
            let hidden: &Vec<Span> = by_document.entry(node.tree().id()).or_insert_with(hidden);
            !node.is_map() && !node.is_seq() && hidden.iter().any(|span| span.overlaps(node.span()))
        })
    }

    /// [`Self::secret_spans`] for one document, relative to its start.
    pub fn secrets_in(&self, file: &File, tree: &Tree) -> Vec<Span> {
        let mut hidden = Vec::new();
        // A patch with a `target` may call itself any kind.
        let patches_secret = || {
            self.is_patch(file.path())
                && self.units_of(file).iter().any(|unit| {
                    let mut members = unit.members_from(file.path());
                    members.any(|it| it.object.kind() == "Secret" && it.history().patches.contains(&tree.id()))
                })
        };
        if tree.root().get("data").is_written() && patches_secret() {
            hide_secret(tree.root(), &mut hidden);
        }
        if let Some(recipe) = file.recipe_in(tree) {
            recipe.hide_secrets(&mut hidden);
        }
        if !self.is_plain(file) && !self.is_chart_template(file.path()) && !file.path().ends_with(CHART_FILE) {
            self.hide_chart_values(file, tree, &mut hidden);
        }
        hide_in_document(tree, &mut hidden);
        merged(hidden)
    }

    /// Hides the values in `tree` that a chart puts into the data of a Secret.
    fn hide_chart_values(&self, file: &File, tree: &Tree, hidden: &mut Vec<Span>) {
        let may_give_values = match file.recipe() {
            Some(_) => ["values", "helm"].iter().any(|word| tree.source().contains(word)),
            None => may_hold_values(file.path()) || !file.is_manifest() || file.objects().any(|it| it.is_custom()),
        };
        if !may_give_values {
            return;
        }
        let members = self.units_of(file).into_iter().flat_map(|unit| unit.members_from(file.path()));
        for secret in members.filter(|it| it.history().chart.is_some() && it.object.kind() == "Secret") {
            let data = ["data", "stringData"].into_iter().flat_map(|key| secret.object.root().get(key).entries());
            let origins = data.flat_map(|(_, value)| value.descendants()).flat_map(Node::origins);
            let leaves = origins.flat_map(Node::descendants).filter(|it| !it.text().is_empty() && !it.is_key());
            // `tree` may be a patch inside a string, or the document that holds one.
            let span = |it: Node| match it.place() {
                _ if it.tree().id() == tree.id() => Some(it.span()),
                place => (place.doc == tree.id()).then_some(place.span),
            };
            hidden.extend(leaves.filter_map(span));
        }
    }
}

pub fn hide_in_document(tree: &Tree, hidden: &mut Vec<Span>) {
    let (root, source) = (tree.root(), tree.source());
    let mentions_secret = memmem::find(source.as_bytes(), b"ecret").is_some();
    if is_secret(root) {
        hide_secret(root, hidden);
    } else if mentions_secret || root.get("items").is_seq() {
        // Lists, templates, chart values and inline patches all hold whole Secrets.
        for node in root.descendants() {
            if node.get("apiVersion").is_written() && is_secret(node) {
                hide_secret(node, hidden);
            } else if node.is_scalar() && spells_secret(node.text()) && node.text().contains("ata") {
                hidden.push(node.span());
            }
        }
        let comments = tree.comments().iter();
        hidden.extend(comments.skip_while(|comment| !spells_secret(&source[comment.range()])));
    }
    // A JSON patch does not say what it is for.
    let is_json_patch = source.trim_start_matches(|it| it != '-' && it != '[').starts_with(['-', '['])
        && !root.is_map()
        && ["/data", "/stringData"].iter().any(|path| source.contains(path));
    if is_json_patch {
        let fields = root.items().flat_map(Node::entries);
        let public =
            fields.flat_map(|(key, value)| [Some(value.key()), ["op", "path", "from"].contains(&key).then_some(value)]);
        hide_all_but(root, whole(tree), public.flatten(), hidden);
    }
    // Where lines did not parse or a key is repeated, the tree cannot be trusted to say what is a key or a name.
    let is_whole = tree.errors().is_empty() && tree.duplicates().is_empty() && !tree.is_templated();
    let has_generator = || source.lines().any(|line| line.starts_with("secretGenerator"));
    if !is_whole && (!hidden.is_empty() || (mentions_secret && (spells_secret(source) || has_generator()))) {
        hide_by_line(source, hidden);
    }
}

/// Whether a map is a Secret, a misspelt one, or a patch that can be for little else.
fn is_secret(map: Node) -> bool {
    let kind = map.get("kind").text();
    let is_unclaimed = || !kind.to_ascii_lowercase().contains("config") && !map.get("apiVersion").text().contains('.');
    ["Secret", "Secrets"].iter().any(|it| it.eq_ignore_ascii_case(kind))
        || map.get("stringData").is_written()
        || (map.get("data").is_written() && map.get("metadata").is_written() && is_unclaimed())
}

/// Whether a line of `text` gives something a kind with `Secret` in it.
pub fn spells_secret(text: &str) -> bool {
    text.lines().any(|line| line.split_once("kind").is_some_and(|(_, rest)| rest.contains("Secret")))
}

fn hide_secret(secret: Node, hidden: &mut Vec<Span>) {
    let mut public = Vec::new();
    for (key, value) in secret.entries() {
        public.extend(key_of(value));
        if PUBLIC.contains(&key) {
            public.push(value);
        }
        for (inner_key, inner) in value.entries() {
            // Under an unknown key, braces may be part of a value that was indented too little.
            let is_known = ["data", "stringData", "metadata"].contains(&key);
            public.extend(key_of(inner).filter(|_| is_known || value.style() != Style::Flow));
            if key == "metadata" && PUBLIC_METADATA.contains(&inner_key) {
                public.push(inner);
            } else if key == "metadata"
                && ["labels", "annotations", "ownerReferences", "finalizers"].contains(&inner_key)
            {
                // Tools keep a copy of the whole object in an annotation.
                let is_copy = |node: &Node| node.text().contains("ata\"") || node.text().contains("ata:");
                public.extend(inner.descendants().flat_map(|it| [it.key(), it]).filter(|it| !is_copy(it)));
            }
        }
    }
    let tree = secret.tree();
    let region = match secret.parent() {
        None => whole(tree),
        Some(_) => {
            let end = lines::end(tree.source(), secret.span().end as usize);
            let below = tree.source()[end..].split_inclusive('\n');
            let comments = below.take_while(|line| line.trim().is_empty() || line.trim_start().starts_with('#'));
            Span::new(secret.span().start, (end + comments.map(str::len).sum::<usize>()) as u32)
        }
    };
    hide_all_but(secret, region, public.into_iter(), hidden);
}

/// The key of `value`, unless a comma or braces may have made YAML read a piece of a value as one.
pub fn key_of(value: Node<'_>) -> Option<Node<'_>> {
    let is_in_braces = value.parent().is_some_and(|map| map.style() == Style::Flow);
    (value.is_set() || !is_in_braces).then(|| value.key())
}

pub fn whole(tree: &Tree) -> Span {
    Span::new(0, tree.source().len() as u32)
}

/// Hides the values below `holder` and all other text in `region`, except punctuation and the `public` scalars.
pub fn hide_all_but<'a>(
    holder: Node<'a>,
    region: Span,
    public: impl Iterator<Item = Node<'a>>,
    hidden: &mut Vec<Span>,
) {
    let source = holder.tree().source();
    let is_leaf = |node: &Node| node.is_written() && !node.is_map() && !node.is_seq();
    // A name that runs on over several lines has swallowed something that was indented wrongly.
    let is_intact = |node: &Node| node.style() != Style::Plain || !source[node.span().range()].contains('\n');
    let mut shown: Vec<Span> =
        public.filter(|it| is_leaf(it) && is_intact(it) && !it.is_aliased()).map(Node::span).collect();
    for comment in holder.tree().comments() {
        let text = &source[comment.range()];
        let directive = text.find(']').filter(|_| text.starts_with("# podsight: ignore")).map(|at| at + 1);
        let length = directive.or(text.starts_with("# Source: ").then_some(text.len()));
        shown.extend(length.map(|length| Span::new(comment.start, comment.start + length as u32)));
    }
    shown.sort();
    let values = holder.descendants().filter(is_leaf).map(Node::span);
    hidden.extend(values.filter(|span| !span.is_empty() && shown.binary_search(span).is_err()));
    let mut start = region.start;
    for next in shown.into_iter().chain([Span::at(region.end)]) {
        let end = next.start.min(region.end);
        for line in source[start as usize..end.max(start) as usize].split_inclusive(['\n', '\r']) {
            let is_punctuation = |it: char| it.is_whitespace() || ":,-[]{}\u{feff}".contains(it);
            let from = start + (line.len() - line.trim_start_matches(is_punctuation).len()) as u32;
            let to = start + line.trim_end_matches(is_punctuation).len() as u32;
            hidden.extend((from < to).then(|| Span::new(from, to)));
            start += line.len() as u32;
        }
        start = start.max(next.end.min(region.end));
    }
}

/// Hides everything but indentation and keys, except on the lines that say what the object is.
fn hide_by_line(source: &str, hidden: &mut Vec<Span>) {
    let (mut offset, mut scalar_indent) = (0, None);
    for line in source.split_inclusive('\n') {
        let content = line.trim();
        let indent = line.len() - line.trim_start().len();
        let in_scalar = scalar_indent.is_some_and(|parent| indent > parent);
        let key = (content.split_once(": ").map(|(key, _)| key).or(content.strip_suffix(':'))).filter(|key| {
            !in_scalar && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
        });
        if !in_scalar && !content.is_empty() {
            let opens_scalar = key.is_some_and(|key| content[key.len() + 1..].trim_start().starts_with(['|', '>']));
            scalar_indent = opens_scalar.then_some(indent);
        }
        let is_public = indent == 0 && (content == "---" || key.is_some_and(|key| PUBLIC.contains(&key)));
        let value = key.map_or(content, |key| content[key.len() + 1..].trim_start());
        if !is_public && !value.is_empty() {
            let end = offset + indent + content.len();
            hidden.push(Span::new((end - value.len()) as u32, end as u32));
        }
        offset += line.len();
    }
}

fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort();
    spans.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}
