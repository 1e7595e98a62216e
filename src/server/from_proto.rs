//! From the protocol's types to ours.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tower_lsp::jsonrpc;
use tower_lsp::lsp_types::{self as lsp, Url};

use super::to_proto;
use crate::ide::ActionKind;
use crate::text::{Encoding, Position, Span};
use crate::yaml::Stream;

/// What a document is known by, however an editor spells its URI.
///
/// A document that is not a file goes by its URI, which as a path is relative and so cannot be taken for a file's.
pub fn path(uri: &Url) -> Arc<Path> {
    match uri.to_file_path() {
        Ok(path) if uri.scheme() == "file" => with_upper_case_drive(path).into(),
        _ => Path::new(uri.as_str()).into(),
    }
}

fn with_upper_case_drive(path: PathBuf) -> PathBuf {
    match path.to_str().and_then(|path| path.split_once(':')) {
        Some((drive, rest)) if cfg!(windows) && drive.len() == 1 => format!("{}:{rest}", drive.to_uppercase()).into(),
        _ => path,
    }
}

pub fn folders(params: &lsp::InitializeParams) -> Vec<Arc<Path>> {
    match &params.workspace_folders {
        Some(folders) if !folders.is_empty() => folders.iter().map(|folder| path(&folder.uri)).collect(),
        _ => params.root_uri.iter().map(path).collect(),
    }
}

fn position(position: lsp::Position) -> Position {
    Position { line: position.line, column: position.character }
}

pub fn offset(stream: &Stream, at: lsp::Position, encoding: Encoding) -> u32 {
    stream.offset(position(at), encoding)
}

pub fn span(stream: &Stream, range: lsp::Range, encoding: Encoding) -> Span {
    span_by(range, |position| stream.offset(position, encoding))
}

/// A reversed range is read as if it were the right way round.
pub fn span_by(range: lsp::Range, offset: impl Fn(Position) -> u32) -> Span {
    let (a, b) = (offset(position(range.start)), offset(position(range.end)));
    Span::new(a.min(b), a.max(b))
}

pub fn wants(context: &lsp::CodeActionContext, kind: ActionKind) -> bool {
    let name = to_proto::action_kind(kind);
    match context.only.as_deref() {
        // Fixing the whole file is too much work for the request that follows every move of the cursor.
        None | Some([]) => {
            kind != ActionKind::FixAll || context.trigger_kind != Some(lsp::CodeActionTriggerKind::AUTOMATIC)
        }
        Some(only) => only.iter().map(|wanted| wanted.as_str()).any(|wanted| {
            wanted.is_empty()
                || name.as_str().strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        }),
    }
}

/// A command's one argument.
pub fn argument<T: DeserializeOwned>(mut arguments: Vec<Value>) -> jsonrpc::Result<T> {
    serde_json::from_value(arguments.pop().unwrap_or_default())
        .map_err(|error| jsonrpc::Error::invalid_params(error.to_string()))
}
