// "Show What This Deploys": the objects that a file has a part in, as `podsight render` prints them.

import * as vscode from "vscode";

import { plain } from "./labels";
import { LiveView } from "./live";
import type { Server } from "./server";

interface Unit {
  id: string;
  name: string;
  detail: string;
}

interface Rendering {
  text: string;
  /** The overlays or other ways in which the file is deployed, and the id of the one that is shown. */
  units: Unit[];
  unit: string;
  /** The lines at which Helm stops, where a template printed something that is not YAML. */
  faults: number[];
  /** For each line of the text, where its value is written. */
  sources: ({ uri: string; line: number; character: number } | null)[];
}

export class Deployments extends LiveView implements vscode.CodeLensProvider, vscode.DefinitionProvider {
  /** Both by the tab's address. */
  private readonly renderings = new Map<string, Rendering>();
  private readonly chosen = new Map<string, string>();
  private readonly rendered = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.rendered.event;
  private readonly fault = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("inputValidation.errorBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.errorForeground"),
  });

  constructor(server: Server) {
    super(server, "podsight-render");
    this.subscriptions.push(
      this.rendered,
      this.fault,
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.markFaults();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === this.scheme) {
          this.markFaults();
        }
      }),
      vscode.languages.registerCodeLensProvider({ scheme: this.scheme }, this),
      vscode.languages.registerDefinitionProvider({ scheme: this.scheme }, this),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        // A change of language closes a document too, and opens it again.
        setTimeout(() => {
          if (!vscode.workspace.textDocuments.some((it) => it.uri.toString() === uri.toString())) {
            this.renderings.delete(uri.toString());
          }
        });
      }),
    );
  }

  async show(): Promise<void> {
    const view = await this.viewOfActiveFile("deploys");
    if (view) {
      await this.reveal(view, "yaml");
    }
  }

  async chooseUnit(view = vscode.window.activeTextEditor?.document.uri): Promise<void> {
    const rendering = view && this.renderings.get(view.toString());
    if (!view || !rendering) {
      return;
    }
    const items = rendering.units.map(({ id, name, detail }) => ({
      id,
      label: plain(name),
      description: plain(id === rendering.unit ? `${detail} · shown now` : detail),
    }));
    const item = await vscode.window.showQuickPick(items, { placeHolder: "Show this file as which unit deploys it?" });
    if (item) {
      this.chosen.set(view.toString(), item.id);
      this.refresh(view);
    }
  }

  /** Opens the source of the cursor's line, in the group that has the manifest and not over the view. */
  async goToSource(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const source = editor && this.provideDefinition(editor.document, editor.selection.active);
    if (source) {
      const manifest = vscode.window.visibleTextEditors.find((it) => this.server.serves(it.document));
      const viewColumn = manifest?.viewColumn ?? vscode.ViewColumn.Beside;
      await vscode.window.showTextDocument(source.uri, { selection: source.range, viewColumn });
    }
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const others = (this.renderings.get(uri.toString())?.units.length ?? 0) - 1;
    const title = `Choose another unit (${String(others)} more)`;
    const command = { title, command: "podsight.chooseUnit", arguments: [uri] };
    return others > 0 ? [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command)] : [];
  }

  provideDefinition({ uri }: vscode.TextDocument, { line }: vscode.Position): vscode.Location | undefined {
    const source = this.renderings.get(uri.toString())?.sources[line];
    return source ? new vscode.Location(vscode.Uri.parse(source.uri), new vscode.Position(source.line, source.character)) : undefined;
  }

  /** Also scrolls to the first, unless that is in view. */
  private markFaults(): void {
    for (const editor of vscode.window.visibleTextEditors.filter((it) => it.document.uri.scheme === this.scheme)) {
      const faults = this.renderings.get(editor.document.uri.toString())?.faults ?? [];
      const ranges = faults.map((line) => new vscode.Range(line, 0, line, 0));
      editor.setDecorations(this.fault, ranges);
      // YAML's own grammar would paint all that follows the fault red.
      const language = faults.length > 0 ? "helm" : "yaml";
      if (editor.document.languageId !== language) {
        void vscode.languages.setTextDocumentLanguage(editor.document, language);
      }
      if (ranges[0]) {
        editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      }
    }
  }

  protected async text(source: string, view: vscode.Uri): Promise<string> {
    const unit = this.chosen.get(view.toString());
    const rendering = await this.server.ask<Rendering>("podsight.renderFile", { uri: source, unit });
    if (rendering) {
      this.renderings.set(view.toString(), rendering);
    } else {
      this.renderings.delete(view.toString());
    }
    this.rendered.fire();
    return rendering?.text ?? "# This file is no longer in the workspace.\n";
  }
}
