//! The protocol's handlers. Each only delegates, and changes the state or takes its snapshot before its first `await`,
//! unless it must wait for the indexer.

use std::sync::Arc;

use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::{Client, LanguageServer, lsp_types as lsp};

use super::indexer::Job;
use super::session::Session;
use super::state::State;
use super::{capabilities, completion, from_proto, lens_detail, navigation, requests, structure, templates, views};
use crate::vfs::Event;

pub struct Backend {
    session: Arc<Session>,
}

impl Backend {
    pub fn new(client: Client, runtime: tokio::runtime::Handle) -> Backend {
        Backend { session: Arc::new(Session::new(client, runtime)) }
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: lsp::InitializeParams) -> Result<lsp::InitializeResult> {
        self.session.start(&params);
        Ok(capabilities::offer(self.session.state().abilities))
    }

    async fn initialized(&self, _: lsp::InitializedParams) {
        self.session.follow_disk();
        self.session.configuration_changed(&Value::Null);
    }

    async fn shutdown(&self) -> Result<()> {
        // An editor may kill the server as soon as this is answered.
        self.session.state().pages.delete();
        Ok(())
    }

    async fn did_open(&self, params: lsp::DidOpenTextDocumentParams) {
        self.session.reconfigure(State::reload_settings_files);
        self.session.update(|state| state.open(params.text_document));
    }

    async fn did_change(&self, params: lsp::DidChangeTextDocumentParams) {
        self.session.update(|state| state.change(params));
    }

    async fn did_close(&self, params: lsp::DidCloseTextDocumentParams) {
        if let Some(uri) = self.session.update(|state| state.close(&params.text_document.uri)) {
            self.session.client.publish_diagnostics(uri, Vec::new(), None).await;
        }
    }

    async fn did_change_configuration(&self, params: lsp::DidChangeConfigurationParams) {
        self.session.configuration_changed(&params.settings);
    }

    async fn did_change_watched_files(&self, params: lsp::DidChangeWatchedFilesParams) {
        let paths = params.changes.iter().map(|change| from_proto::path(&change.uri).to_path_buf());
        self.session.state().tell_indexer(Job::Disk(Event::Changed(paths.collect())));
        self.session.reconfigure(State::reload_settings_files);
    }

    async fn did_change_workspace_folders(&self, params: lsp::DidChangeWorkspaceFoldersParams) {
        self.session.reconfigure(|state| state.change_folders(&params.event));
    }

    async fn hover(&self, params: lsp::HoverParams) -> Result<Option<lsp::Hover>> {
        let lsp::TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.session.answer(&text_document.uri, move |snapshot| requests::hover(snapshot, position)).await
    }

    async fn completion(&self, params: lsp::CompletionParams) -> Result<Option<lsp::CompletionResponse>> {
        let lsp::TextDocumentPositionParams { text_document, position } = params.text_document_position;
        self.session.answer(&text_document.uri, move |it| completion::complete(it, position, params.context)).await
    }

    async fn inlay_hint(&self, params: lsp::InlayHintParams) -> Result<Option<Vec<lsp::InlayHint>>> {
        self.session
            .answer_until_edit(&params.text_document.uri, move |snapshot| requests::hints(snapshot, params.range))
            .await
    }

    async fn code_lens(&self, params: lsp::CodeLensParams) -> Result<Option<Vec<lsp::CodeLens>>> {
        self.session.answer_until_edit(&params.text_document.uri, requests::lenses).await
    }

    async fn code_action(&self, params: lsp::CodeActionParams) -> Result<Option<lsp::CodeActionResponse>> {
        let lsp::CodeActionParams { text_document, range, context, .. } = params;
        self.session
            .answer_until_edit(&text_document.uri, move |snapshot| requests::actions(snapshot, range, &context))
            .await
    }

    async fn document_symbol(&self, params: lsp::DocumentSymbolParams) -> Result<Option<lsp::DocumentSymbolResponse>> {
        self.session.answer(&params.text_document.uri, structure::outline).await
    }

    async fn document_link(&self, params: lsp::DocumentLinkParams) -> Result<Option<Vec<lsp::DocumentLink>>> {
        self.session.answer(&params.text_document.uri, navigation::links).await
    }

    async fn folding_range(&self, params: lsp::FoldingRangeParams) -> Result<Option<Vec<lsp::FoldingRange>>> {
        self.session.answer(&params.text_document.uri, structure::folds).await
    }

    async fn semantic_tokens_full(
        &self,
        params: lsp::SemanticTokensParams,
    ) -> Result<Option<lsp::SemanticTokensResult>> {
        self.session.answer(&params.text_document.uri, templates::tokens).await
    }

    async fn document_highlight(
        &self,
        params: lsp::DocumentHighlightParams,
    ) -> Result<Option<Vec<lsp::DocumentHighlight>>> {
        let lsp::TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.session.answer(&text_document.uri, move |it| templates::highlights(it, position)).await
    }

    async fn signature_help(&self, params: lsp::SignatureHelpParams) -> Result<Option<lsp::SignatureHelp>> {
        let lsp::TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.session.answer(&text_document.uri, move |it| templates::signature(it, position)).await
    }

    async fn selection_range(&self, params: lsp::SelectionRangeParams) -> Result<Option<Vec<lsp::SelectionRange>>> {
        self.session.answer(&params.text_document.uri, |it| structure::selections(it, params.positions)).await
    }

    async fn goto_definition(&self, params: lsp::GotoDefinitionParams) -> Result<Option<lsp::GotoDefinitionResponse>> {
        let lsp::TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.session.answer(&text_document.uri, move |it| navigation::definition(it, position)).await
    }

    async fn references(&self, params: lsp::ReferenceParams) -> Result<Option<Vec<lsp::Location>>> {
        let lsp::TextDocumentPositionParams { text_document, position } = params.text_document_position;
        let with_declaration = params.context.include_declaration;
        self.session
            .answer_when_indexed(&text_document.uri, move |it| navigation::references(it, position, with_declaration))
            .await
    }

    async fn prepare_rename(&self, at: lsp::TextDocumentPositionParams) -> Result<Option<lsp::PrepareRenameResponse>> {
        self.session
            .answer_when_indexed(&at.text_document.uri, move |it| navigation::prepare_rename(it, at.position))
            .await
    }

    async fn rename(&self, params: lsp::RenameParams) -> Result<Option<lsp::WorkspaceEdit>> {
        let lsp::TextDocumentPositionParams { text_document, position } = params.text_document_position;
        let edit = self
            .session
            .answer_when_indexed(&text_document.uri, move |it| navigation::rename(it, position, &params.new_name));
        edit.await?.transpose().map_err(Error::invalid_params)
    }

    async fn will_rename_files(&self, params: lsp::RenameFilesParams) -> Result<Option<lsp::WorkspaceEdit>> {
        self.session.indexed().await;
        let surroundings = self.session.state().surroundings();
        let edit = tokio::task::spawn_blocking(move || navigation::before_moves(&surroundings, &params.files));
        edit.await.map_err(|_| Error::internal_error())
    }

    async fn formatting(&self, params: lsp::DocumentFormattingParams) -> Result<Option<Vec<lsp::TextEdit>>> {
        let outcome = self.session.answer(&params.text_document.uri, |it| requests::formatting(it, None)).await?;
        if let Some(Err(reason)) = &outcome {
            self.session.client.show_message(lsp::MessageType::WARNING, reason).await;
        }
        Ok(outcome.and_then(|it| it.ok()))
    }

    async fn range_formatting(&self, params: lsp::DocumentRangeFormattingParams) -> Result<Option<Vec<lsp::TextEdit>>> {
        // Editors also ask for this after each paste, so a refusal gets no message.
        self.session
            .answer(&params.text_document.uri, move |it| requests::formatting(it, Some(params.range))?.ok())
            .await
    }

    async fn symbol(&self, params: lsp::WorkspaceSymbolParams) -> Result<Option<Vec<lsp::SymbolInformation>>> {
        let surroundings = self.session.state().surroundings();
        let symbols = tokio::task::spawn_blocking(move || navigation::symbols(&surroundings, &params.query));
        symbols.await.map(Some).map_err(|_| Error::internal_error())
    }

    async fn execute_command(&self, params: lsp::ExecuteCommandParams) -> Result<Option<Value>> {
        match params.command.as_str() {
            requests::EXPLAIN_FILE => {
                let uri = from_proto::argument(params.arguments)?;
                Ok(self.session.answer_for_file(&uri, requests::explanation).await?.map(Value::from))
            }
            views::RENDER_FILE => {
                let request: views::RenderRequest = from_proto::argument(params.arguments)?;
                self.session.answer_for_file(&request.uri.clone(), move |it| views::rendering(it, &request)).await
            }
            views::REPORT => {
                let (workspace, folders) = self.session.state().workspace_and_folders();
                let page = tokio::task::spawn_blocking(move || views::report(&workspace, &folders));
                page.await.map(|page| Some(page.into())).map_err(|_| Error::internal_error())
            }
            views::DESCRIBE => match from_proto::argument(params.arguments)? {
                views::Subject::Rule { rule } => Ok(views::rule_page(&rule)),
                views::Subject::Place(at) => {
                    self.session.answer(&at.text_document.uri, move |it| views::place_page(it, at.position)).await
                }
            },
            super::pull::COMMAND => {
                let path = from_proto::path(&from_proto::argument(params.arguments)?);
                tokio::spawn(super::pull::run(self.session.clone(), path));
                Ok(None)
            }
            super::chart_tests::TOGGLE_COVERAGE => {
                self.session.reconfigure(State::toggle_coverage);
                Ok(None)
            }
            super::charts::CHOOSE_VALUES => {
                super::charts::choose(self.session.clone(), from_proto::argument(params.arguments)?).await;
                Ok(None)
            }
            super::charts::SHOW_BRANCH => {
                super::charts::show_branch(&self.session, from_proto::argument(params.arguments)?).await;
                Ok(None)
            }
            super::charts::LIST_VALUES => {
                self.session.answer_for_file(&from_proto::argument(params.arguments)?, super::charts::list).await
            }
            super::environments::LIST => super::environments::list(&self.session).await.map(Some),
            super::environments::CHOOSE => {
                super::environments::choose(&self.session, &from_proto::argument(params.arguments)?).map(|()| None)
            }
            requests::APPLY_EDIT => {
                let (client, edit) = (self.session.client.clone(), from_proto::argument(params.arguments)?);
                tokio::spawn(async move { client.apply_edit(edit).await });
                Ok(None)
            }
            lens_detail::COMMAND => {
                let lsp::TextDocumentPositionParams { text_document, position } =
                    from_proto::argument(params.arguments)?;
                let detail = self.session.answer(&text_document.uri, move |it| requests::lens_detail(it, position));
                if let Some(markdown) = detail.await? {
                    tokio::spawn(lens_detail::show(self.session.clone(), markdown));
                }
                Ok(None)
            }
            other => Err(Error::invalid_params(format!("unknown command `{other}`"))),
        }
    }
}
