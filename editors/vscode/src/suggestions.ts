// The list of suggestions. Enter and Tab take its first item, so it must never be open over text that could stand.
// The server keeps to that rule for its own items (src/ide/completion/typed.rs). This keeps VS Code to it.

import * as vscode from "vscode";
import type { ProvideCompletionItemsSignature } from "vscode-languageclient/node";

import type { KubernetesDocuments } from "./documents";

/** The protocol cannot say that the user asked for the list, so the server takes this trigger character for that. */
const REQUESTED = "podsight.requested";
/** A pause in typing, after which a list that is missing is opened. */
const PAUSE_MS = 120;

export class Suggestions implements vscode.Disposable {
  /** The text in which the user last asked for the list. */
  private requestedIn: { document: vscode.TextDocument; version: number } | undefined;
  /** The last time that VS Code asked, unless the server had nothing to offer. */
  private lastAsked: { document: vscode.TextDocument; version: number; line: number } | undefined;
  private pause: NodeJS.Timeout | undefined;
  /** Whether the window has yet to carry out the last reopening. */
  private isReopening = false;
  private readonly subscription = vscode.workspace.onDidChangeTextDocument((event) => {
    this.reopenInPause(event);
  });

  constructor(private readonly documents: KubernetesDocuments) {}

  dispose(): void {
    clearTimeout(this.pause);
    this.subscription.dispose();
  }

  /** Opens the list as typing would, so that it stays closed if there is nothing to offer. */
  async open(): Promise<void> {
    await vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });
  }

  /** Opens the list with all that could replace the word at the cursor. */
  async request(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    this.requestedIn = document && { document, version: document.version };
    await vscode.commands.executeCommand("editor.action.triggerSuggest");
  }

  async provide(
    document: vscode.TextDocument,
    position: vscode.Position,
    context: vscode.CompletionContext,
    token: vscode.CancellationToken,
    askServer: ProvideCompletionItemsSignature,
  ): Promise<vscode.CompletionItem[] | vscode.CompletionList | null | undefined> {
    const isRequested = this.requestedIn?.document === document && this.requestedIn.version === document.version;
    const asked = { document, version: document.version, line: position.line };
    this.lastAsked = asked;
    const list = await askServer(document, position, isRequested ? { ...context, triggerCharacter: REQUESTED } : context, token);
    const items = Array.isArray(list) ? list : list?.items;
    if (!items?.length && this.lastAsked === asked && asked.version === document.version) {
      this.lastAsked = undefined;
    }
    if (isRequested || items?.length || (!items && !this.documents.has(document))) {
      return list;
    }
    return withoutWordsOfTheFile(document, position) ?? list;
  }

  /** A list of values is for one word only. The next key closes it, and VS Code does not always ask for a new one. */
  private reopenInPause({ document, contentChanges: [change], reason }: vscode.TextDocumentChangeEvent): void {
    if (document !== this.lastAsked?.document || !change) {
      return;
    }
    clearTimeout(this.pause);
    if (reason !== undefined || !/^\w$/.test(change.text) || change.range.start.line !== this.lastAsked.line) {
      return;
    }
    this.reopenLater(document, change.range.start.translate(0, 1));
  }

  /**
   * A busy window carries commands out late, and each opening cancels the request of the one before. So none is sent
   * while another is on its way: that one will ask about the text as it is by then.
   */
  private reopenLater(document: vscode.TextDocument, afterKey: vscode.Position): void {
    this.pause = setTimeout(() => {
      const editor = vscode.window.activeTextEditor;
      const isAfterKey = editor?.document === document && editor.selection.active.isEqual(afterKey);
      if (!isAfterKey || !this.lastAsked || this.lastAsked.version === document.version) {
        return;
      }
      if (this.isReopening) {
        this.reopenLater(document, afterKey);
        return;
      }
      this.isReopening = true;
      void this.open().finally(() => (this.isReopening = false));
    }, PAUSE_MS);
  }
}

/**
 * Where no extension offers anything, VS Code offers the words of open files, and Enter would turn `web` into
 * `web-config`. An item that matches nothing prevents that. On a blank line, every item would match.
 */
function withoutWordsOfTheFile(document: vscode.TextDocument, position: vscode.Position): vscode.CompletionItem[] | undefined {
  const typed = new vscode.Range(position.with({ character: 0 }), position);
  if (document.getText(typed).trim() === "") {
    return undefined;
  }
  const nothing = new vscode.CompletionItem(" ");
  nothing.insertText = document.getText(typed);
  nothing.range = typed;
  return [nothing];
}
