//! The text of a template's output that is no manifest. No tree says what is secret in it, so it errs towards more.

use std::path::Path;
use std::sync::Arc;

use super::{MASK, Secrets, merged, written};
use crate::model::{InvalidOutput, OutputPiece};
use crate::text::{Span, lines};
use crate::yaml::{Node, UNKNOWN};

impl Secrets<'_> {
    /// Whether one of a release's values has a secret in it. A deployer may have made it from a variable or a parameter.
    pub fn is_in_value(&self, node: Node) -> bool {
        node.origins().chain([node]).any(|it| self.includes(&it.place()))
            || (!node.tree().is_own_text() && node.is_scalar() && self.in_tree(node.tree()).masked(node).is_some())
    }

    /// The stretches of the document that are secret. `inputs` are the files that were read for it.
    fn hidden_in_output<'p>(&self, output: &InvalidOutput, inputs: impl Iterator<Item = &'p Arc<Path>>) -> Vec<Span> {
        let text = &output.text[output.document.range()];
        let mut hidden = written::hidden_in_output(&output.template, text, &output.text);
        let is_secret_document = !hidden.is_empty();
        let mut has_secret_input = false;
        for piece in &output.pieces {
            // A line of a longer text may look like a key, which would be shown.
            let spills = !piece.is_literal && text[piece.span.range()].trim().contains('\n');
            has_secret_input |= self.is_in_piece(piece) || (is_secret_document && spills);
            if !piece.span.is_empty() && std::mem::take(&mut has_secret_input) {
                hidden.push(piece.span);
            }
        }
        hidden.extend(self.credentials_in(text, "", &self.with_credentials(inputs)).into_iter().map(Span::from));
        merged(hidden)
    }

    fn is_in_piece(&self, piece: &OutputPiece) -> bool {
        match (&piece.value, &piece.place) {
            (Some((tree, id)), _) if tree.node(*id).is_key() => self.is_in_value(tree.node(*id)),
            (Some((tree, id)), _) => tree.node(*id).descendants().any(|it| it.is_scalar() && self.is_in_value(it)),
            (None, Some(place)) => !piece.is_literal && (self.includes(place) || self.is_printed_by(place)),
            (None, None) => false,
        }
    }
}

/// The lines of the faulty document, each with its span there. Without `secrets`, nothing is hidden.
pub fn output_lines<'p>(
    output: &InvalidOutput,
    secrets: Option<&Secrets>,
    inputs: impl Iterator<Item = &'p Arc<Path>>,
) -> Vec<(Span, String)> {
    let text = &output.text[output.document.range()];
    let hidden = secrets.map(|it| it.hidden_in_output(output, inputs)).unwrap_or_default();
    let random = output.pieces.iter().filter(|it| it.is_random).map(|it| (it.span, UNKNOWN));
    let mut replaced: Vec<(Span, &str)> = hidden.into_iter().map(|span| (span, MASK)).chain(random).collect();
    replaced.sort();

    let (mut all, mut rest) = (Vec::new(), &replaced[..]);
    for line in lines::forward(text, 0) {
        while rest.first().is_some_and(|(span, _)| span.end as usize <= line.start) {
            rest = &rest[1..];
        }
        // Indentation is never hidden, since it is most often the fault.
        let mut done = line.start + lines::indent(&text[line.clone()]);
        let mut shown = text[line.start..done].to_owned();
        for (span, stand_in) in rest.iter().take_while(|(span, _)| (span.start as usize) < line.end) {
            let (start, end) = (done.max(span.start as usize), line.end.min(span.end as usize));
            if start < end {
                shown += &text[done..start];
                if !shown.ends_with(stand_in) {
                    shown += stand_in;
                }
                done = end;
            }
        }
        all.push((line.clone().into(), shown + &text[done..line.end]));
    }
    all
}
