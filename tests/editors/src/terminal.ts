// A terminal editor in tmux: keys go in, and the screen comes out.

import { execFileSync } from "node:child_process";
import type { TestContext } from "node:test";

import { need, Sandbox, until } from "./sandbox.js";

const TMUX = need("tmux");

export class Terminal {
  readonly sandbox = new Sandbox();

  constructor(test: TestContext) {
    test.after(async () => {
      try {
        // Its servers end when their input closes, and tmux with its last window.
        process.kill(Number(this.tmux("display-message", "-p", "#{pane_pid}")), "SIGKILL");
      } finally {
        await this.sandbox.remove();
      }
    });
  }

  start(folder: string, ...command: string[]): void {
    this.tmux("new-session", "-d", "-x", "180", "-y", "50", "-c", this.sandbox.path(folder), ...command);
  }

  type(text: string): void {
    this.tmux("send-keys", "-l", text);
  }

  /** Takes tmux's names for keys. */
  press(...keys: string[]): void {
    this.tmux("send-keys", ...keys);
  }

  /** Types a line, such as an editor's command. */
  enter(line: string): void {
    this.type(line);
    this.press("Enter");
  }

  screen(): string {
    return this.tmux("capture-pane", "-p");
  }

  shows(...texts: string[]): Promise<string> {
    return until(texts.join(" and "), () => this.screen(), (screen) => texts.every((text) => screen.includes(text)));
  }

  async hides(text: string): Promise<void> {
    await until(`${text} to go`, () => this.screen(), (screen) => !screen.includes(text));
  }

  private tmux(...args: string[]): string {
    const own = ["-u", "-f", "/dev/null", "-S", this.sandbox.path("tmux.socket")];
    return execFileSync(TMUX, [...own, ...args], { encoding: "utf8", env: this.sandbox.env });
  }
}
