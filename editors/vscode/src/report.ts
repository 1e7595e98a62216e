// The page of `podsight report` for the whole workspace, in a tab.

import * as vscode from "vscode";

import type { Server } from "./server";

export class Report implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;

  constructor(private readonly server: Server) {}

  /** Asking again refreshes the tab. The page's own policy lets nothing run but its script for the table. */
  async show(): Promise<void> {
    const progress = { location: vscode.ProgressLocation.Window, title: "podsight: making the report" };
    const html = await vscode.window.withProgress(progress, () => this.server.ask<string>("podsight.workspaceReport", null));
    if (html === undefined) {
      return;
    }
    if (!this.panel) {
      const options = { enableScripts: true, enableFindWidget: true, localResourceRoots: [] };
      this.panel = vscode.window.createWebviewPanel("podsight.report", "podsight report", vscode.ViewColumn.Active, options);
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    this.panel.webview.html = html;
    this.panel.reveal();
  }

  dispose(): void {
    this.panel?.dispose();
  }
}
