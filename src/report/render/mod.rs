//! The objects that a recipe or a plain file would apply, as YAML text.

mod invalid;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::invalid::{InvalidDocument, invalid_documents};
use crate::diagnostics::{self, Finding, Severity};
use crate::model::File;
use crate::render::Output;
use crate::secrets::Secrets;
use crate::workspace::Workspace;
use crate::yaml::{Extent, Node, Place, Printer, UNKNOWN};

/// What to do with the values that are secret.
#[derive(Clone, Copy)]
pub enum Masking<'a> {
    Hide(&'a Secrets<'a>),
    /// The user has asked for them.
    ShowSecrets,
}

#[derive(Default)]
pub struct Rendering {
    /// One YAML document for each object, without a `---`. There are none if it cannot be built.
    pub documents: Vec<String>,
    /// For each line of each document, where its value is written. Only [`with_sources`] fills this in.
    pub sources: Vec<Vec<Place>>,
    /// The errors that stop the build, and the warnings about what stops only some builds, by file.
    pub findings: Vec<(Arc<File>, Vec<Finding>)>,
    /// The entries that could not be followed, so that objects may be missing or differ.
    pub skipped: Vec<Place>,
    /// What templates printed in place of manifests, if that stops the build.
    pub invalid: Vec<InvalidDocument>,
}

impl Rendering {
    pub fn has_failed(&self) -> bool {
        self.findings.iter().flat_map(|(_, findings)| findings).any(|it| it.diagnostic.severity == Severity::Error)
    }
}

/// What the file's tool would print or, for plain manifests, what kubectl reads.
pub fn file(workspace: &Workspace, file: &Arc<File>, masking: Masking) -> Rendering {
    print(workspace, file, &workspace.output(file), masking, false)
}

/// `output`, which `file` has a part in.
pub fn output(workspace: &Workspace, file: &Arc<File>, output: &Output, masking: Masking) -> Rendering {
    print(workspace, file, output, masking, false)
}

/// `output`, which is that of `file` or a part of it, with Secrets masked and a way back from each line.
pub fn with_sources(workspace: &Workspace, file: &Arc<File>, output: &Output, secrets: &Secrets) -> Rendering {
    print(workspace, file, output, Masking::Hide(secrets), true)
}

fn print(workspace: &Workspace, file: &Arc<File>, output: &Output, masking: Masking, has_sources: bool) -> Rendering {
    let findings = diagnostics::obstacles(workspace, file, output);
    let skipped = output.gaps.iter().map(|it| it.place.clone()).collect();
    let mut rendering = Rendering { findings, skipped, ..Rendering::default() };
    if rendering.has_failed() {
        rendering.invalid = invalid_documents(output, masking);
        return rendering;
    }
    // The items of a list share one tree.
    let mut trees = FxHashMap::default();
    for built in &output.objects {
        let (tree, root) = built.to_tree();
        let secrets = match masking {
            Masking::Hide(secrets) => Some(&*trees.entry(tree.id()).or_insert_with(|| secrets.in_tree(&tree))),
            Masking::ShowSecrets => None,
        };
        let substitute = |node: Node| secrets?.masked(node);
        let printer = Printer { sorts_keys: output.sorts_keys, substitute: Some(&substitute) };
        let root = tree.node(root);
        let mut text = document(printer, root, built.extent);
        if let Some(source) = &built.template {
            text.insert_str(0, &format!("# Source: {}\n", crate::phrase::shorten(source, 1000)));
        }
        if has_sources {
            let values = printer.values_by_line(root);
            let comments = std::iter::repeat_n(root, text.lines().count().saturating_sub(values.len()));
            rendering.sources.push(comments.chain(values).map(Node::mark).collect());
        }
        rendering.documents.push(text);
    }
    rendering
}

fn document(printer: Printer, root: Node, extent: Extent) -> String {
    let text = printer.document(root);
    if extent == Extent::Whole && !root.descendants().any(Node::is_open) {
        return text;
    }
    format!("# {UNKNOWN}: something that podsight cannot follow may change this object.\n{text}")
}

#[cfg(test)]
mod helm_verdicts;
