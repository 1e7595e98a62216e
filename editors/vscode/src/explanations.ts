// "Explain This File": the table of `podsight explain`, in a read-only tab beside the manifest.

import { posix } from "node:path";
import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";

import type { Server } from "./server";

const SCHEME = "podsight-explain";

export class Explanations implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly tables = new Map<string, string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly subscriptions = vscode.Disposable.from(
    this.changed,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.workspace.onDidCloseTextDocument((document) => this.tables.delete(document.uri.toString())),
  );

  constructor(private readonly server: Server) {}

  async show(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (!document || !this.server.serves(document)) {
      void vscode.window.showInformationMessage("Open a Kubernetes manifest in YAML or JSON to explain it.");
      return;
    }
    const client = await this.server.connection();
    if (!client) {
      return;
    }
    const table: unknown = await client.sendRequest(ExecuteCommandRequest.type, {
      command: "podsight.explainFile",
      arguments: [client.code2ProtocolConverter.asUri(document.uri)],
    });
    if (typeof table !== "string" || table === "") {
      void vscode.window.showInformationMessage("This file has no workload to explain.");
      return;
    }
    const path = `${posix.basename(document.uri.path)} explained`;
    const uri = vscode.Uri.from({ scheme: SCHEME, path, query: document.uri.toString() });
    this.tables.set(uri.toString(), table);
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.tables.get(uri.toString()) ?? 'Run "podsight: Explain This File" again.';
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
