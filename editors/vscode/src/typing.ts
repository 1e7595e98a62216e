// What VS Code itself does as one types, where that would change what was meant.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";

/** A list item that starts with a key, up to the colon. */
const ITEM_KEY = String.raw`^\s*- (?:[\w./-]+|"[^"]*"|'[^']*'):`;

/**
 * After `- name: web`, Enter goes under `name`. VS Code would go under the dash, where only another item can start.
 * After a key with no value it goes one level in, where VS Code would stay level with the key.
 */
export function keepCursorInItem(): vscode.Disposable {
  const opensBlock = new RegExp(String.raw`${ITEM_KEY}\s*(?:[|>][-+\d]*|&\S+)?\s*(?:#.*)?$`);
  const hasValue = new RegExp(String.raw`${ITEM_KEY}\s`);
  return vscode.languages.setLanguageConfiguration("yaml", {
    onEnterRules: [
      { beforeText: opensBlock, action: { indentAction: vscode.IndentAction.Indent, appendText: "  " } },
      { beforeText: hasValue, action: { indentAction: vscode.IndentAction.None, appendText: "  " } },
      { beforeText: /^\s*[\w./-]+:\s*(?:[|>][-+\d]*)?$/, action: { indentAction: vscode.IndentAction.Indent } },
    ],
  });
}

/** Opens the list as typing would, so that it stays closed if there is nothing to offer. */
export async function suggest(): Promise<void> {
  await vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });
}

/**
 * Where no extension offers anything, VS Code offers the words of open files, and Enter would turn `web` into
 * `web-config`. So an empty list, which the server gives only in a manifest, gets an item that matches nothing.
 */
export const withoutWordsOfTheFile: Middleware["provideCompletionItem"] = async (document, position, context, token, next) => {
  const list = await next(document, position, context, token);
  const typed = new vscode.Range(position.with({ character: 0 }), position);
  if (!list || Array.isArray(list) || list.items.length > 0 || document.getText(typed).trim() === "") {
    return list;
  }
  const nothing = new vscode.CompletionItem(" ");
  nothing.insertText = document.getText(typed);
  nothing.range = typed;
  return new vscode.CompletionList([nothing], true);
};
