// Rendered pages beside the manifest: a rule's description, or all that there is to say of a key.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

import type { Server } from "./server";

interface Page {
  title: string;
  markdown: string;
}

const STYLE = `
  body { max-width: 46em; padding: 8px 24px 24px; font-size: 14px; line-height: 1.55; }
  h1, h2 { font-size: 1.5em; font-weight: 500; }
  hr { border: 0; border-top: 1px solid var(--vscode-panel-border); margin: 1.4em 0; }
  ul { padding-left: 1.4em; }
  code { font-family: var(--vscode-editor-font-family); font-size: 0.92em; }
  pre { padding: 12px; border-radius: 4px; background: var(--vscode-textCodeBlock-background); white-space: pre-wrap;
    overflow-wrap: anywhere; }
  pre code { padding: 0; background: none; color: var(--vscode-editor-foreground); }
  .hljs-attr { color: var(--vscode-symbolIcon-fieldForeground); }
  .hljs-comment { color: var(--vscode-descriptionForeground); }
`;

/** All pages share one tab. The server names a page in a link or a lens, and gives its text when it is asked. */
export class Pages implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  /** The last page that was asked for, as the server names it. */
  private subject: unknown;

  constructor(private readonly server: Server) {}

  async show(subject: unknown): Promise<void> {
    this.subject = subject;
    const page = await this.server.ask<Page>("podsight.describe", subject);
    if (!page) {
      return;
    }
    const html = await toHtml(page.markdown);
    if (this.subject !== subject) {
      return;
    }
    const panel = (this.panel ??= this.createPanel());
    panel.title = page.title;
    panel.webview.html = html;
    panel.reveal(undefined, true);
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const panel = vscode.window.createWebviewPanel("podsight.page", "podsight", place, { localResourceRoots: [] });
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }
}

async function toHtml(markdown: string): Promise<string> {
  // The renderer is that of VS Code's own Markdown extension, which a user may have turned off.
  const body = await vscode.commands
    .executeCommand<string>("markdown.api.render", markdown)
    .then(undefined, () => `<pre>${markdown.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</pre>`);
  const nonce = randomUUID();
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'">
<style nonce="${nonce}">${STYLE}</style>
</head>
<body>${body}</body>
</html>`;
}
