//! What a click on a lens shows.

use std::io::Write;
use std::sync::Arc;

use tempfile::TempPath;
use tower_lsp::lsp_types::{MessageType, ShowDocumentParams, Url};

use super::session::Session;
use crate::ide;

/// Takes one argument, with the `textDocument` and `position` of a lens.
pub const COMMAND: &str = "podsight.explainLens";

/// Opens `markdown` as a page where the editor can, since a message has no room for a timeline.
pub async fn show(session: Arc<Session>, markdown: String) {
    let can_show_page = session.state().abilities.show_document;
    if can_show_page && let Some((page, uri)) = write_page(&markdown) {
        session.keep_until_exit(page);
        let params = ShowDocumentParams { uri, external: Some(false), take_focus: Some(true), selection: None };
        if session.client.show_document(params).await == Ok(true) {
            return;
        }
    }
    session.client.show_message(MessageType::INFO, ide::plain(&markdown)).await;
}

/// A file that only this user can read.
fn write_page(markdown: &str) -> Option<(TempPath, Url)> {
    let mut page = tempfile::Builder::new().prefix("podsight-").suffix(".md").tempfile().ok()?;
    page.write_all(markdown.as_bytes()).ok()?;
    let uri = Url::from_file_path(page.path()).ok()?;
    Some((page.into_temp_path(), uri))
}
