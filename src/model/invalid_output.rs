//! What a template printed in place of a manifest. Only the module `secrets` may turn it into text for people.

use std::path::Path;
use std::sync::Arc;

use crate::text::Span;
use crate::yaml::{NodeId, Place, Tree};

pub struct InvalidOutput {
    pub template: Arc<Path>,
    /// All that the template printed.
    pub text: String,
    /// The part of `text` that is the faulty document. All other spans count from its start.
    pub document: Span,
    pub fault: u32,
    /// In order. An empty one is a further input of the next.
    pub pieces: Vec<OutputPiece>,
}

/// A stretch of the document, and what made it.
pub struct OutputPiece {
    pub span: Span,
    /// The template text or the action.
    pub place: Option<Place>,
    /// The written value that it shows, or was computed from.
    pub value: Option<(Arc<Tree>, NodeId)>,
    /// Whether it is a copy of the text between a template's actions.
    pub is_literal: bool,
    /// Whether it differs from run to run.
    pub is_random: bool,
}
