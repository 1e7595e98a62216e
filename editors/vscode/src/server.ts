// Starting and stopping the language server, and telling the user when that fails.

import * as vscode from "vscode";
import {
  CloseAction,
  CodeLensRequest,
  DidChangeConfigurationNotification,
  ErrorAction,
  type ErrorHandler,
  ExecuteCommandRequest,
  type InitializeParams,
  InlayHintRequest,
  LanguageClient,
  type Middleware,
  State,
} from "vscode-languageclient/node";

import type { KubernetesDocuments } from "./documents";
import { findProgram } from "./program";
import type { Suggestions } from "./suggestions";
import type { Width } from "./width";

/** `helm-template` comes from other extensions. The server is silent on what is not a manifest. */
const LANGUAGES = ["yaml", "helm", "helm-text", "helm-template", "json"];
/**
 * Files of a remote workspace are `file` where this code runs, and `k8smsx` is an object opened from a cluster by the
 * Kubernetes extension. `git` is left out: the old side of a diff would repeat each finding.
 */
const SCHEMES = ["file", "untitled", "vscode-vfs", "k8smsx"];
const SELECTOR = [
  ...LANGUAGES.flatMap((language) => SCHEMES.map((scheme) => ({ language, scheme }))),
  // Another extension, such as Go's, may have given these a language of its own.
  { pattern: "**/templates/**/*.tpl", scheme: "file" },
  { pattern: "**/*.gotmpl", scheme: "file" },
];

const CRASH_LIMIT = 3;
const CRASH_WINDOW_MS = 3 * 60_000;

/** The buttons of a message, and the command that each runs. */
const REMEDIES = {
  "Open Settings": ["workbench.action.openSettings", "podsight.path"],
  "Restart Server": ["podsight.restart"],
  "Show Log": ["podsight.showLog"],
} as const;

/** Logs the library's own errors without showing them: they do not say what to do. */
class Client extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  /** Tells the server that it may use the commands of this extension in links, lenses and offers. */
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { podsightExtension: true };
  }
}

export class Server {
  private client: Client | undefined;
  /** Starts and stops take turns, so that two quick changes of a setting cannot leave two servers running. */
  private turn = Promise.resolve();
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires in a pause after any edit, change on disk or change of settings. */
  readonly onDidChangeWorkspace = this.changed.event;
  private readonly started = new vscode.EventEmitter<void>();
  /** Fires for each new process, also one that replaces a crashed one. */
  readonly onDidStart = this.started.event;

  constructor(
    private readonly extensionPath: string,
    private readonly log: vscode.LogOutputChannel,
    private readonly documents: KubernetesDocuments,
    private readonly suggestions: Suggestions,
    private readonly width: Width,
  ) {}

  restart(): Promise<void> {
    return (this.turn = this.stop().then(() => this.start()));
  }

  stop(): Promise<void> {
    return (this.turn = this.turn.then(async () => {
      const client = this.client;
      this.client = undefined;
      await client?.dispose().catch((error: unknown) => {
        this.log.warn("The server did not stop in good order.", error);
      });
    }));
  }

  /** Has the server ask for its settings again. */
  async reconfigure(): Promise<void> {
    await this.turn;
    if (this.client?.isRunning()) {
      await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
    }
  }

  /** Has VS Code ask again for the hints and lenses that it shows. */
  redraw(): void {
    for (const { document } of vscode.window.visibleTextEditors) {
      this.client?.getFeature(InlayHintRequest.method).getProvider(document)?.onDidChangeInlayHints.fire();
      this.client?.getFeature(CodeLensRequest.method).getProvider(document)?.onDidChangeCodeLensEmitter.fire();
    }
  }

  serves(document: vscode.TextDocument): boolean {
    return vscode.languages.match(SELECTOR, document) > 0;
  }

  /** The client, or else a message that the server is not running. */
  async connection(): Promise<LanguageClient | undefined> {
    await this.turn;
    if (this.client?.isRunning()) {
      return this.client;
    }
    void this.complain("The podsight server is not running.", "Restart Server", "Show Log");
    return undefined;
  }

  /** Runs one of the server's commands. */
  async ask<Answer>(command: string, argument: unknown): Promise<Answer | undefined> {
    await this.turn;
    if (!this.client?.isRunning()) {
      throw new Error("The podsight server is not running.");
    }
    const answer: unknown = await this.client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [argument] });
    return (answer ?? undefined) as Answer | undefined;
  }

  private async start(): Promise<void> {
    const program = await findProgram(this.extensionPath);
    if ("problem" in program) {
      void this.complain(program.problem, "Open Settings", "Restart Server");
      return;
    }
    this.log.info(`Starting ${program.version} from ${program.command}`);
    const executable = { command: program.command, args: ["lsp"], options: { cwd: this.extensionPath } };
    this.client = new Client("podsight", "podsight", executable, {
      documentSelector: SELECTOR,
      outputChannel: this.log,
      errorHandler: this.crashHandler(),
      initializationFailedHandler: () => false,
      markdown: { isTrusted: { enabledCommands: ["podsight.showPage"] } },
      middleware: this.middleware(),
    });
    this.client.onDidChangeState(({ newState }) => {
      if (newState === State.Running) {
        this.started.fire();
      }
    });
    this.client.onNotification("podsight/workspaceChanged", () => {
      this.changed.fire();
    });
    this.client.onNotification("podsight/documentChecked", (document: { uri: string; isForKubernetes: boolean }) => {
      this.documents.set(vscode.Uri.parse(document.uri), document.isForKubernetes);
    });
    try {
      await this.client.start();
    } catch {
      const message = `${program.command} did not start as a language server. The log says why.`;
      void this.complain(message, "Show Log", "Open Settings");
    }
  }

  private middleware(): Middleware {
    return {
      provideCompletionItem: (...request) => this.suggestions.provide(...request),
      provideInlayHints: async (document, range, token, askServer) => {
        const hints = await askServer(document, range, token);
        this.width.fitHints(hints ?? []);
        return hints;
      },
      provideCodeLenses: async (document, token, askServer) => {
        const lenses = await askServer(document, token);
        this.width.fitLenses(lenses ?? []);
        return lenses;
      },
    };
  }

  /** Restarts a server that dies now and then, and gives up on one that keeps dying. */
  private crashHandler(): ErrorHandler {
    let crashes: number[] = [];
    return {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => {
        if (!this.client?.isRunning()) {
          // A failure to start has a message of its own.
          return { action: CloseAction.DoNotRestart, handled: true };
        }
        crashes = [...crashes.filter((time) => Date.now() - time < CRASH_WINDOW_MS), Date.now()];
        if (crashes.length < CRASH_LIMIT) {
          return { action: CloseAction.Restart, handled: true };
        }
        const message = "The podsight server keeps crashing. See the log, close the file that causes it, and restart.";
        void this.complain(message, "Restart Server", "Show Log");
        return { action: CloseAction.DoNotRestart, handled: true };
      },
    };
  }

  private async complain(message: string, ...remedies: (keyof typeof REMEDIES)[]): Promise<void> {
    this.log.error(message);
    // A notification turns `[text](command:...)` into a link, and a path may hold anything.
    const chosen = await vscode.window.showErrorMessage(message.replaceAll("](", "] ("), ...remedies);
    if (chosen) {
      const [command, ...args] = REMEDIES[chosen];
      await vscode.commands.executeCommand(command, ...args);
    }
  }
}
