//! The answer to a request.
//!
//! tower-lsp turns each result into JSON values before it can be written. For a list of completions that costs as much
//! as finding them, so the list goes around it. The request still goes through, to be refused or cancelled there.

use std::cell::Cell;

use serde::Serialize;
use tower_lsp::jsonrpc::{Id, Response};
use tower_lsp::lsp_types::CompletionResponse;

tokio::task_local! {
    static SET_ASIDE: Cell<Option<CompletionResponse>>;
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Reply {
    Ordinary(Response),
    Completions { jsonrpc: &'static str, id: Id, result: CompletionResponse },
}

/// For a handler to return in place of `list`.
pub fn set_aside(list: Option<CompletionResponse>) -> Option<CompletionResponse> {
    SET_ASIDE.with(|slot| slot.replace(list))
}

/// Runs a handler, and puts back what it set aside.
pub fn of(handler: impl Future<Output = Option<Response>>) -> impl Future<Output = Option<Reply>> {
    SET_ASIDE.scope(Cell::default(), async {
        let response = handler.await?;
        Some(match SET_ASIDE.with(Cell::take).filter(|_| response.is_ok()) {
            Some(result) => Reply::Completions { jsonrpc: "2.0", id: response.id().clone(), result },
            None => Reply::Ordinary(response),
        })
    })
}
