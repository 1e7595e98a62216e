// Gives a chart's templates their language. A file name cannot tell: other tools have YAML in a `templates` folder too.

import * as vscode from "vscode";

/** What VS Code takes a template for by itself. Any other language was chosen by the user or another extension. */
const GUESSES = ["yaml", "plaintext"];

export class TemplateLanguage implements vscode.Disposable {
  /** A change of language opens the same document again. If that is the user's doing, it must hold. */
  private readonly seen = new WeakSet<vscode.TextDocument>();
  private readonly subscription = vscode.workspace.onDidOpenTextDocument((document) => this.assign(document));

  /** For the documents that were open before the extension started. */
  async assignAll(): Promise<void> {
    await Promise.all(vscode.workspace.textDocuments.map((document) => this.assign(document)));
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private async assign(document: vscode.TextDocument): Promise<void> {
    if (this.seen.has(document)) {
      return;
    }
    this.seen.add(document);
    const { uri } = document;
    const isHelmfile = uri.path.endsWith(".gotmpl");
    if (!GUESSES.includes(document.languageId) || isAssociated(document) || !(isHelmfile || (await isInChart(uri)))) {
      return;
    }
    if (!document.isClosed) {
      const isYaml = isHelmfile || /\.(?:ya?ml|tpl)$/.test(uri.path);
      await vscode.languages.setTextDocumentLanguage(document, isYaml ? "helm" : "helm-text");
    }
  }
}

/** Whether the user's `files.associations` give the document its language. */
function isAssociated(document: vscode.TextDocument): boolean {
  const associations = vscode.workspace.getConfiguration("files").get<Record<string, string>>("associations", {});
  return Object.entries(associations).some(
    ([pattern, language]) => vscode.languages.match({ language, pattern: pattern.includes("/") ? pattern : `**/${pattern}` }, document) > 0,
  );
}

async function isInChart(uri: vscode.Uri): Promise<boolean> {
  // The old side of a diff has the path of the file.
  const file = uri.scheme === "git" ? uri.with({ scheme: "file", query: "" }) : uri;
  for (const { index } of file.path.matchAll(/\/templates(?=\/)/g)) {
    const recipe = file.with({ path: `${file.path.slice(0, index)}/Chart.yaml` });
    if (await vscode.workspace.fs.stat(recipe).then(Boolean, () => false)) {
      return true;
    }
  }
  return false;
}
