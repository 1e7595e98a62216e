import * as vscode from "vscode";

import { Explanations } from "./explanations";
import { Server } from "./server";

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("podsight", { log: true });
  const server = new Server(context.extensionPath, log);
  const explanations = new Explanations(server);
  running = server;
  context.subscriptions.push(
    log,
    explanations,
    vscode.commands.registerCommand("podsight.explain", () => explanations.show()),
    vscode.commands.registerCommand("podsight.restart", () => server.restart()),
    vscode.commands.registerCommand("podsight.showLog", () => {
      log.show(true);
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("podsight.path")) {
        await server.restart();
      } else if (change.affectsConfiguration("podsight")) {
        await server.reconfigure();
      }
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
  );
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
