//! What is secret in a snapshot, and the only way to print text that may quote it.
//!
//! [`Secrets`] is the set of secret places. It is worked out for a file when something from there is first shown:
//!
//! | Module | Finds |
//! |---|---|
//! | `objects`, `written` | A Secret's own data, as nodes and as text |
//! | `flows` | Every origin of that data, in any unit |
//! | `values` | The chart values that a Secret's template may read, or whose keys name credentials |
//! | `credentials`, `index` | The same password, written somewhere else |
//!
//! Whatever may quote a file has a type that cannot be printed, with a method `show` that takes the set:
//! [`Message`](crate::message::Message), [`FieldPath`], [`SourceText`] and the fields of a comparison.

mod credentials;
mod field_path;
mod flows;
mod index;
mod names;
mod near;
mod nodes;
mod objects;
mod outline;
mod output;
mod source_text;
#[cfg(test)]
mod tests;
mod values;
mod written;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::field_path::{FieldPath, without_positions};
use self::flows::Flows;
use self::index::{Index, IndexCache};
pub use self::near::Near;
pub use self::output::output_lines;
pub use self::source_text::{Line, SourceText};
pub use self::written::spells_secret;
pub use crate::message::MASK;
use crate::message::{Origins, SecretCheck};
use crate::model::File;
use crate::render::helm::{Outline, SecretReads, Usage};
use crate::text::Span;
use crate::workspace::Workspace;
use crate::yaml::{DocId, Place, Tree};

/// The secret places of one snapshot, or of both sides of a comparison. Making one costs nothing until it is asked.
pub struct Secrets<'a> {
    workspaces: Vec<&'a Workspace>,
    cache: Option<&'a Cache>,
    index: OnceLock<Arc<Index>>,
    flows: Memo<Arc<Path>, Flows>,
    documents: Memo<DocId, DocumentSecrets>,
    /// By the chart's folder or archive, and the number of its workspace. `None` if the chart is not available.
    charts: Memo<(Arc<Path>, usize), Option<ChartSecrets>>,
    /// By a hash of a rendered deployer. A chart of hundreds of Applications renders each with several sets of values.
    deployers: Memo<u64, Vec<DeployerSecret>>,
}

/// What is kept from one snapshot to the next, so that a keystroke costs little.
#[derive(Default)]
pub struct Cache {
    index: IndexCache,
    /// For each chart, with its fingerprint.
    reads: DashMap<Arc<Path>, (u64, Arc<SecretReads>), FxBuildHasher>,
}

/// No lock is held while a value is worked out, since that may build units on other threads.
type Memo<K, V> = DashMap<K, Arc<V>, FxBuildHasher>;

/// What is secret in one written document. Spans count from its start.
#[derive(Clone, Default)]
struct DocumentSecrets {
    /// The text that is never printed, in order and apart from each other. It errs towards more.
    hidden: Vec<Span>,
    /// The values that are known to be secret, so that what is made from them is secret too.
    values: Vec<SecretValue>,
    /// Whether a Secret is written in it or takes something from it, even if nothing is hidden.
    concerns_secret: bool,
    /// The stretches of template actions that are shown in a Secret.
    actions: Vec<Span>,
}

#[derive(Clone)]
struct SecretValue {
    /// Of the scalar that holds it.
    span: Span,
    /// The whole scalar, or the part of it that is secret.
    text: String,
    /// Whether even a hash of it is hidden.
    is_credential: bool,
}

/// A secret in the values of a deployer.
struct DeployerSecret {
    /// Of its node, among the descendants of the deployer.
    position: usize,
    text: String,
    is_credential: bool,
}

struct ChartSecrets {
    path: Arc<Path>,
    /// What its templates read at all. It takes a survey of them, so it is found only when a value needs it.
    usage: OnceLock<Arc<Usage>>,
    reads: Arc<SecretReads>,
    /// For the folder of each subchart, the keys that its values are under.
    prefixes: FxHashMap<PathBuf, Vec<String>>,
}

impl ChartSecrets {
    fn is_unread(&self, workspace: &Workspace, path: &[&str]) -> bool {
        if self.usage.get().is_none()
            && let Some(outline) = Outline::load(workspace.reader(), &self.path)
        {
            _ = self.usage.set(outline.usage(workspace.reader()));
        }
        self.usage.get().is_none_or(|usage| !usage.reads(path))
    }
}

impl<'a> Secrets<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        Self::of_all([workspace])
    }

    /// What is secret in any of the workspaces is hidden in all.
    pub fn of_all(workspaces: impl IntoIterator<Item = &'a Workspace>) -> Self {
        Self {
            workspaces: workspaces.into_iter().collect(),
            cache: None,
            index: OnceLock::new(),
            flows: Memo::default(),
            documents: Memo::default(),
            charts: Memo::default(),
            deployers: Memo::default(),
        }
    }

    /// Reuses what was read from the files that have not changed since an earlier snapshot.
    pub fn with_cache(self, cache: &'a Cache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Whether the value or the key that is written at `place` is secret.
    pub fn includes(&self, place: &Place) -> bool {
        let Some((document, _)) = self.document_at(place) else { return false };
        let start = Span::new(place.span.start, place.span.start + 1);
        document.hidden.iter().any(|span| intersect(*span, start))
            || document.values.iter().any(|value| intersect(value.span, place.span))
    }

    /// Whether the template action at `place` prints a part of a Secret's data.
    pub fn is_printed_by(&self, place: &Place) -> bool {
        let flows = self.flows_of(&place.file);
        flows.actions.iter().any(|action| action.doc == place.doc && intersect(action.span, place.span))
    }

    /// Whether a Secret is written in the document of `place`, or takes something from there.
    pub fn concerns(&self, place: &Place) -> bool {
        self.document_at(place).is_some_and(|(document, _)| document.concerns_secret)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::of(&self.workspaces, self.cache.map(|cache| &cache.index)))
    }

    fn reads_of(&self, chart: &Arc<Path>, outline: &Outline) -> Arc<SecretReads> {
        let Some(cache) = self.cache else { return Arc::new(SecretReads::of(outline)) };
        let fingerprint = SecretReads::fingerprint(outline);
        if let Some(kept) = cache.reads.get(chart)
            && kept.0 == fingerprint
        {
            return kept.1.clone();
        }
        let reads = Arc::new(SecretReads::of(outline));
        cache.reads.insert(chart.clone(), (fingerprint, reads.clone()));
        reads
    }

    fn flows_of(&self, path: &Arc<Path>) -> Arc<Flows> {
        remembered(&self.flows, path.clone(), || Flows::of(self, path))
    }

    fn document_at(&self, place: &Place) -> Option<(Arc<DocumentSecrets>, &'a Tree)> {
        for workspace in &self.workspaces {
            if let Some(file) = workspace.file(&place.file)
                && let Some(offset) = file.stream.offset_of(place.doc)
            {
                let tree = &file.stream.document_at(offset).tree;
                return Some((self.document(workspace, file, tree), tree));
            }
        }
        None
    }

    fn document(&self, workspace: &Workspace, file: &File, tree: &Tree) -> Arc<DocumentSecrets> {
        remembered(&self.documents, tree.id(), || {
            let flows = self.flows_of(file.path());
            let mut document = written::secrets_in(workspace, file, tree, &flows);
            if let Some(flowing) = flows.documents.get(&tree.id()) {
                document.hidden.extend(&flowing.hidden);
                document.values.extend(flowing.values.iter().cloned());
                document.concerns_secret = true;
            }
            document.hidden = merged(document.hidden);
            document
        })
    }

    /// Where `text` spells a credential of the snapshot, or one that is known from `files`. `lead` comes before it.
    fn credentials_in(&self, text: &str, lead: &str, files: &[Arc<Flows>]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let is_confirmed = |path: &Arc<Path>, credential: &str| self.flows_of(path).credentials.contains(credential);
        self.index().credentials.find(text, lead, &is_confirmed, &mut found);
        for flows in files {
            flows.credentials.find(text, lead, &is_confirmed, &mut found);
        }
        found
    }

    /// Those of the files that know any credentials.
    fn with_credentials<'p>(&self, paths: impl IntoIterator<Item = &'p Arc<Path>>) -> Vec<Arc<Flows>> {
        let mut found: Vec<Arc<Flows>> = Vec::new();
        for path in paths {
            let flows = self.flows_of(path);
            if !flows.credentials.is_empty() && !found.iter().any(|known| Arc::ptr_eq(known, &flows)) {
                found.push(flows);
            }
        }
        found
    }
}

impl SecretCheck for Secrets<'_> {
    fn masked(&self, text: &str, origins: &Origins) -> String {
        self.near(origins).masked_text(text)
    }
}

fn remembered<K: Eq + std::hash::Hash, V>(memo: &Memo<K, V>, key: K, make: impl FnOnce() -> V) -> Arc<V> {
    if let Some(known) = memo.get(&key) {
        return known.clone();
    }
    let value = Arc::new(make());
    memo.insert(key, value.clone());
    value
}

/// Whether two spans share a byte.
fn intersect(a: Span, b: Span) -> bool {
    a.start < b.end && b.start < a.end
}

fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort();
    let mut merged: Vec<Span> = Vec::new();
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}

/// `text` with a mask in place of each range. They may come in any order, and overlap.
fn with_masks(text: &str, ranges: Vec<Range<usize>>) -> String {
    let (mut masked, mut copied_to) = (String::new(), 0);
    for span in merged(ranges.into_iter().map(Span::from).collect()) {
        masked += &text[copied_to..span.start as usize];
        masked += MASK;
        copied_to = span.end as usize;
    }
    masked + &text[copied_to..]
}

/// Each place where `text` has `piece`.
fn occurrences<'t>(text: &'t str, piece: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
    text.match_indices(piece).map(|(start, found)| start..start + found.len())
}
