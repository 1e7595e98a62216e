//! What the editor can do, and what the server offers it.

use tower_lsp::lsp_types::{self as lsp, CodeActionKind, MarkupKind, OneOf, PositionEncodingKind};

use super::{lens_detail, requests, views};
use crate::ide::TRIGGERS;
use crate::text::Encoding;

/// The client capabilities that change an answer.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub encoding: Encoding,
    pub markdown: bool,
    pub snippets: bool,
    pub lenses: bool,
    pub nested_symbols: bool,
    /// Whether a code action may hold its edit. Otherwise it must be a command.
    pub action_literals: bool,
    pub prepares_rename: bool,
    pub show_document: bool,
    pub versioned_edits: bool,
    pub configuration: bool,
    pub progress: bool,
    pub watches_files: bool,
    pub refresh_hints: bool,
    pub refresh_lenses: bool,
    /// Whether it is podsight's own VS Code extension, which has commands to show a page and to open a list of offers.
    pub is_extension: bool,
}

impl Abilities {
    pub fn of(client: &lsp::ClientCapabilities) -> Abilities {
        let (document, workspace) = (client.text_document.as_ref(), client.workspace.as_ref());
        let encodings = client.general.iter().flat_map(|it| &it.position_encodings).flatten();
        let hover_formats = document.and_then(|it| it.hover.as_ref()?.content_format.as_ref());
        Abilities {
            is_extension: client.experimental.as_ref().is_some_and(|it| it["podsightExtension"] == true),
            encoding: encodings.filter_map(encoding).next().unwrap_or(Encoding::Utf16),
            markdown: hover_formats.is_some_and(|formats| formats.contains(&MarkupKind::Markdown)),
            snippets: document.and_then(|it| it.completion.as_ref()?.completion_item.as_ref()?.snippet_support)
                == Some(true),
            lenses: document.is_some_and(|it| it.code_lens.is_some()),
            nested_symbols: document.and_then(|it| it.document_symbol.as_ref()?.hierarchical_document_symbol_support)
                == Some(true),
            action_literals: document
                .is_some_and(|it| it.code_action.as_ref().is_some_and(|it| it.code_action_literal_support.is_some())),
            prepares_rename: document.and_then(|it| it.rename.as_ref()?.prepare_support) == Some(true),
            show_document: client.window.as_ref().and_then(|it| it.show_document.as_ref()).is_some_and(|it| it.support),
            versioned_edits: workspace.and_then(|it| it.workspace_edit.as_ref()?.document_changes) == Some(true),
            configuration: workspace.and_then(|it| it.configuration) == Some(true),
            progress: client.window.as_ref().and_then(|it| it.work_done_progress) == Some(true),
            watches_files: workspace.and_then(|it| it.did_change_watched_files?.dynamic_registration) == Some(true),
            refresh_hints: workspace.and_then(|it| it.inlay_hint.as_ref()?.refresh_support) == Some(true),
            refresh_lenses: workspace.and_then(|it| it.code_lens.as_ref()?.refresh_support) == Some(true),
        }
    }
}

fn encoding(kind: &PositionEncodingKind) -> Option<Encoding> {
    match kind.as_str() {
        "utf-8" => Some(Encoding::Utf8),
        "utf-16" => Some(Encoding::Utf16),
        "utf-32" => Some(Encoding::Utf32),
        _ => None,
    }
}

/// Diagnostics are pushed only: an editor that is offered pulling as well shows each one twice.
pub fn offer(abilities: Abilities) -> lsp::InitializeResult {
    // A generator may name a file of any type.
    let pattern = lsp::FileOperationPattern { glob: "**/*".into(), ..Default::default() };
    let any_file = lsp::FileOperationFilter { scheme: Some("file".into()), pattern };
    let capabilities = lsp::ServerCapabilities {
        position_encoding: Some(match abilities.encoding {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
            Encoding::Utf32 | Encoding::Characters => PositionEncodingKind::UTF32,
        }),
        text_document_sync: Some(lsp::TextDocumentSyncCapability::Options(lsp::TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(lsp::TextDocumentSyncKind::INCREMENTAL),
            ..Default::default()
        })),
        hover_provider: Some(true.into()),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: Some(TRIGGERS.map(String::from).into()),
            ..Default::default()
        }),
        document_symbol_provider: Some(OneOf::Left(true)),
        folding_range_provider: Some(true.into()),
        semantic_tokens_provider: Some(super::templates::token_options().into()),
        document_highlight_provider: Some(OneOf::Left(true)),
        signature_help_provider: Some(lsp::SignatureHelpOptions {
            trigger_characters: Some(vec![" ".into()]),
            ..Default::default()
        }),
        selection_range_provider: Some(true.into()),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(match abilities.prepares_rename {
            true => OneOf::Right(lsp::RenameOptions {
                prepare_provider: Some(true),
                work_done_progress_options: Default::default(),
            }),
            false => OneOf::Left(true),
        }),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        definition_provider: Some(OneOf::Left(true)),
        document_link_provider: Some(lsp::DocumentLinkOptions {
            resolve_provider: Some(false),
            work_done_progress_options: Default::default(),
        }),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_range_formatting_provider: Some(OneOf::Left(true)),
        inlay_hint_provider: Some(OneOf::Left(true)),
        code_lens_provider: Some(lsp::CodeLensOptions { resolve_provider: Some(false) }),
        code_action_provider: Some(match abilities.action_literals {
            true => lsp::CodeActionProviderCapability::Options(lsp::CodeActionOptions {
                code_action_kinds: Some(vec![
                    CodeActionKind::QUICKFIX,
                    CodeActionKind::REFACTOR,
                    CodeActionKind::SOURCE,
                    CodeActionKind::SOURCE_FIX_ALL,
                ]),
                ..Default::default()
            }),
            false => true.into(),
        }),
        execute_command_provider: Some(lsp::ExecuteCommandOptions {
            commands: [
                lens_detail::COMMAND,
                requests::EXPLAIN_FILE,
                requests::APPLY_EDIT,
                super::pull::COMMAND,
                super::chart_tests::TOGGLE_COVERAGE,
                super::charts::CHOOSE_VALUES,
                super::charts::LIST_VALUES,
                super::charts::SHOW_BRANCH,
                super::environments::LIST,
                super::environments::CHOOSE,
                views::DESCRIBE,
                views::RENDER_FILE,
                views::REPORT,
            ]
            .map(String::from)
            .into(),
            ..Default::default()
        }),
        workspace: Some(lsp::WorkspaceServerCapabilities {
            workspace_folders: Some(lsp::WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            file_operations: Some(lsp::WorkspaceFileOperationsServerCapabilities {
                will_rename: Some(lsp::FileOperationRegistrationOptions { filters: vec![any_file] }),
                ..Default::default()
            }),
        }),
        ..Default::default()
    };
    let server_info = lsp::ServerInfo { name: "podsight".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
    lsp::InitializeResult { capabilities, server_info: Some(server_info) }
}
