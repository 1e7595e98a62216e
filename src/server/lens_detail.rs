//! What a click on a lens shows.

use std::sync::Arc;

use tower_lsp::lsp_types::{MessageType, ShowDocumentParams};

use super::session::Session;
use crate::describe::markdown;

/// Takes one argument, with the `textDocument` and `position` of a lens.
pub const COMMAND: &str = "podsight.explainLens";

/// Opens `markdown` as a page where the editor can, since a message has no room for a timeline.
pub async fn show(session: Arc<Session>, markdown: String) {
    let pages = Some(session.state()).filter(|state| state.abilities.show_document).map(|state| state.pages.clone());
    if let Some(uri) = pages.and_then(|pages| pages.detail(&markdown)) {
        let params = ShowDocumentParams { uri, external: Some(false), take_focus: Some(true), selection: None };
        if session.client.show_document(params).await == Ok(true) {
            return;
        }
    }
    session.client.show_message(MessageType::INFO, markdown::plain(&markdown)).await;
}
