// Which program to run as the server.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

const VERSION_TIMEOUT_MS = 30_000;

export type Program = { command: string; version: string } | { problem: string };

/** The program that `podsight.path` names, else the bundled one, once it has shown that it runs and is podsight. */
export async function findProgram(extensionPath: string): Promise<Program> {
  // In an untrusted workspace VS Code gives only the user's own value: see `restrictedConfigurations`.
  const setting = vscode.workspace.getConfiguration("podsight").get("path");
  const configured = typeof setting === "string" ? setting.trim() : "";
  const bundled = path.join(extensionPath, "server", process.platform === "win32" ? "podsight.exe" : "podsight");
  const command = configured ? resolve(configured) : bundled;
  const advice = configured
    ? "Correct the setting podsight.path, or clear it to use the bundled server."
    : `Install the .vsix for ${process.platform}-${process.arch}, or set podsight.path to a podsight of your own.`;
  if (command === undefined) {
    return { problem: `podsight.path is relative, which needs a trusted workspace folder. ${advice}` };
  }
  let reason = "it is not podsight";
  try {
    // Windows looks for a bare name in the working folder first, so that must not be the workspace.
    const options = { cwd: extensionPath, timeout: VERSION_TIMEOUT_MS };
    const { stdout } = await promisify(execFile)(command, ["--version"], options);
    if (stdout.startsWith("podsight ")) {
      return { command, version: stdout.trim() };
    }
  } catch (error) {
    reason = whyNot(error);
  }
  return { problem: `Cannot start ${command}: ${reason}. ${advice}` };
}

function resolve(configured: string): string | undefined {
  if (/^~[\\/]/.test(configured)) {
    return path.join(homedir(), configured.slice(2));
  }
  if (path.isAbsolute(configured) || path.basename(configured) === configured) {
    return configured;
  }
  const folder = vscode.workspace.workspaceFolders?.[0];
  return folder && vscode.workspace.isTrusted ? path.join(folder.uri.fsPath, configured) : undefined;
}

function whyNot(error: unknown): string {
  switch ((error as NodeJS.ErrnoException).code) {
    case "ENOENT":
      return "it was not found";
    case "EACCES":
      return "it is not executable";
    default:
      return "it does not run on this machine, or is not podsight";
  }
}
