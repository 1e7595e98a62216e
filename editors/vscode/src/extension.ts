import * as vscode from "vscode";

import { Choices } from "./choices";
import { Deployments } from "./deployments";
import { KubernetesDocuments } from "./documents";
import { Explanations } from "./explanations";
import { Indentation } from "./indentation";
import { Pages } from "./pages";
import { Report } from "./report";
import { Server } from "./server";
import { Suggestions } from "./suggestions";
import { TemplateLanguage } from "./templates";
import { Width } from "./width";

let running: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("podsight", { log: true });
  const documents = new KubernetesDocuments();
  const suggestions = new Suggestions(documents);
  const width = new Width();
  const server = new Server(context.extensionPath, log, documents, suggestions, width);
  const explanations = new Explanations(server);
  const deployments = new Deployments(server);
  const choices = new Choices(server, context.workspaceState, documents);
  const pages = new Pages(server);
  const report = new Report(server);
  const templates = new TemplateLanguage();
  running = server;
  context.subscriptions.push(
    log,
    explanations,
    deployments,
    choices,
    pages,
    report,
    templates,
    documents,
    suggestions,
    width,
    width.onDidChange(() => {
      server.redraw();
    }),
    new Indentation(documents),
    documents.onDidChangeActive((isActive) => vscode.commands.executeCommand("setContext", "podsight.isForKubernetes", isActive)),
    vscode.commands.registerCommand("podsight.explain", () => explanations.show()),
    vscode.commands.registerCommand("podsight.render", () => deployments.show()),
    vscode.commands.registerCommand("podsight.chooseUnit", (view?: vscode.Uri) => deployments.chooseUnit(view)),
    vscode.commands.registerCommand("podsight.pickEnvironment", () => choices.pickEnvironment()),
    vscode.commands.registerCommand("podsight.pickValues", (lens?: { uri: string }) => choices.pickValues(lens)),
    vscode.commands.registerCommand("podsight.goToSource", () => deployments.goToSource()),
    vscode.commands.registerCommand("podsight.showPage", (subject: unknown) => pages.show(subject)),
    vscode.commands.registerCommand("podsight.report", () => report.show()),
    vscode.commands.registerCommand("podsight.suggest", () => suggestions.open()),
    vscode.commands.registerCommand("podsight.requestSuggestions", () => suggestions.request()),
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
  void width.measure();
  await templates.assignAll();
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
