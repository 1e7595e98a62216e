// Indentation in lists: Enter stays inside an item, and a dash steps back out to the list.

import * as vscode from "vscode";

import type { KubernetesDocuments } from "./documents";

const LANGUAGES = ["yaml", "helm"];
/** A list item that starts with a key, up to the colon. */
const ITEM_KEY = String.raw`^\s*- (?:[\w./-]+|"[^"]*"|'[^']*'):`;
/** A line that ends with the `|` or `>` of a block of text. */
const OPENS_TEXT = /(?:^|\s)[|>][-+\d]*\s*(?:#.*)?$/;
/** A key or a dash whose value is still to come, or comes from a template's action that may print a list. */
const AWAITS_VALUE = /(?::|^\s*-)(?:\s+[&!]\S+)*\s*(?:\s#.*|\{\{-.*)?$/;

export class Indentation implements vscode.Disposable {
  private enterRules: vscode.Disposable | undefined;
  /** A line on which `- ` was typed, and which is still to be moved. */
  private dashed: { document: vscode.TextDocument; line: number; start: string } | undefined;
  private readonly subscriptions: vscode.Disposable[];

  constructor(documents: KubernetesDocuments) {
    this.subscriptions = [
      keepCursorInItem("helm"),
      // Such rules hold for a whole language, so for YAML they are set only while a file of ours has the cursor.
      documents.onDidChangeActive((isActive) => {
        this.enterRules?.dispose();
        this.enterRules = isActive ? keepCursorInItem("yaml") : undefined;
      }),
      vscode.workspace.onDidChangeTextDocument(async (event) => {
        if (LANGUAGES.includes(event.document.languageId) && documents.has(event.document)) {
          this.noteDash(event);
          await this.stepOut();
        }
      }),
    ];
  }

  dispose(): void {
    this.enterRules?.dispose();
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private noteDash({ document, contentChanges, reason }: vscode.TextDocumentChangeEvent): void {
    const [change, ...others] = contentChanges;
    if (reason !== undefined) {
      // Undo takes the step back, and it must not be made again.
      this.dashed = undefined;
    } else if (change?.text === " " && others.length === 0) {
      const { line, character } = change.range.start;
      const start = document.lineAt(line).text.slice(0, character + 1);
      if (/^ +- $/.test(start)) {
        this.dashed = { document, line, start };
      }
    }
  }

  /** VS Code refuses the edit if another key comes first. That key's own event then tries again. */
  private async stepOut(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!this.dashed || editor?.document !== this.dashed.document) {
      return;
    }
    const { document, line, start } = this.dashed;
    const column = start.indexOf("-");
    const isUnmoved = line < document.lineCount && document.lineAt(line).text.startsWith(start);
    const target = isUnmoved ? columnOfList(document, line, column) : undefined;
    if (target === undefined) {
      this.dashed = undefined;
      return;
    }
    await editor.edit((edit) => {
      edit.delete(new vscode.Range(line, target, line, column));
    });
  }
}

/** For a dash among the keys of a map, where no item can start: the column of the nearest list around that map. */
function columnOfList(document: vscode.TextDocument, line: number, column: number): number | undefined {
  const above = document.getText(new vscode.Range(0, 0, line, 0)).split(/\r?\n/);
  const code = above.filter((text) => !/^\s*(?:$|#|\{\{)/.test(text)).reverse();
  // The line before it at its own level, and then each line that it is nested in.
  const outer: string[] = [];
  let limit = column + 1;
  for (const text of code) {
    if (text.search(/\S/) < limit) {
      outer.push(text);
      limit = text.search(/\S/);
    }
  }
  const [previous] = outer;
  if (previous === undefined || (previous === code[0] && AWAITS_VALUE.test(previous))) {
    return undefined;
  }
  const isBesideKey = /^(?:\s*- )*\s*/.exec(previous)?.[0].length === column && /:(?:\s|$)/.test(previous);
  if (!isBesideKey) {
    return undefined;
  }
  // A block of text may hold YAML of its own, but the dash must not leave that block.
  const opener = outer.findIndex((text, index) => index > 0 && OPENS_TEXT.test(text));
  const around = opener < 0 ? outer : outer.slice(0, opener);
  const dashes = around.map((text) => /^(?:\s*-(?=\s|$))+/.exec(text)?.[0]).find((found) => found !== undefined);
  return dashes?.lastIndexOf("-");
}

/**
 * After `- name: web`, Enter goes under `name`. VS Code would go under the dash, where only another item can start.
 * After a key with no value it goes one level in, where VS Code would stay level with the key.
 */
function keepCursorInItem(language: string): vscode.Disposable {
  const opensBlock = new RegExp(String.raw`${ITEM_KEY}\s*(?:[|>][-+\d]*|&\S+)?\s*(?:#.*)?$`);
  const hasValue = new RegExp(String.raw`${ITEM_KEY}\s`);
  return vscode.languages.setLanguageConfiguration(language, {
    onEnterRules: [
      { beforeText: opensBlock, action: { indentAction: vscode.IndentAction.Indent, appendText: "  " } },
      { beforeText: hasValue, action: { indentAction: vscode.IndentAction.None, appendText: "  " } },
      { beforeText: /^\s*[\w./-]+:\s*(?:[|>][-+\d]*)?$/, action: { indentAction: vscode.IndentAction.Indent } },
    ],
  });
}
