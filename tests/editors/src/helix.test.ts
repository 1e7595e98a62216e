import { readFileSync } from "node:fs";
import * as path from "node:path";
import { describe, test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { FINDING, FIX, FIXED, HOVER, need, QOS, ROOT, SHOP, TEMPLATE, TIMING, until } from "./sandbox.js";
import { Terminal } from "./terminal.js";

/** The real yaml-language-server, told not to download schemas. */
const PEER = `
[language-server.yaml-language-server]
command = '${path.join(ROOT, "tests/editors/node_modules/.bin/yaml-language-server")}'
config.yaml = { schemaStore.enable = false, kubernetesCRDStore.enable = false }
`;

describe("Helix", () => {
  const hx = need("hx");
  const shipped = (name: string) => readFileSync(path.join(ROOT, "editors/helix", name), "utf8");

  async function open(context: TestContext, file: string, text: string): Promise<Terminal> {
    const terminal = new Terminal(context);
    terminal.sandbox.write(".config/helix/config.toml", shipped("config.toml"));
    terminal.sandbox.write(".config/helix/languages.toml", shipped("languages.toml") + PEER);
    terminal.start(".", hx, terminal.sandbox.write(file, text));
    await terminal.shows("apiVersion");
    return terminal;
  }

  test("beside yaml-language-server: hint, timing, hover and fix", async (context) => {
    const terminal = await open(context, "shop.yaml", SHOP);
    // Helix asks for hints only after a key and a pause.
    const nudged = async () => {
      terminal.type(";");
      await sleep(500);
      return terminal.screen();
    };
    await until("the hints", nudged, (screen) => screen.includes(QOS) && screen.includes(TIMING));
    terminal.enter("/700M");
    terminal.type("; k");
    await terminal.shows(HOVER);
    terminal.press("Escape");
    await terminal.hides(HOVER);
    terminal.type(" a");
    await terminal.shows(FIX);
    terminal.press("Enter");
    await terminal.hides(FIX);
    await terminal.shows("memory: 700Mi");
    terminal.enter(":w");
    await terminal.sandbox.holds("shop.yaml", FIXED);
  });

  test(":format", async (context) => {
    const terminal = await open(context, "shop.yaml", SHOP.replace("kind: ", "kind:    "));
    await terminal.shows("●");
    terminal.enter(":format");
    await terminal.shows("kind: Deployment");
    terminal.enter(":w");
    await terminal.sandbox.holds("shop.yaml", SHOP);
  });

  test("both servers report", async (context) => {
    const terminal = await open(context, "shop.yaml", `${SHOP}---\na: 1\na: 2\n`);
    const marks = [/^●.* memory: 128m/m, /^●.* a: 2/m];
    await until("a mark from each", () => terminal.screen(), (screen) => marks.every((mark) => mark.test(screen)));
    terminal.type(" d");
    await terminal.shows(FINDING, "Map keys must be unique");
  });

  test("a Helm template", async (context) => {
    const terminal = await open(context, "chart/templates/web.yaml", TEMPLATE);
    await terminal.shows("●");
    terminal.enter("/128m");
    await terminal.shows(FINDING);
    // The answer is in the status line, which the server's progress may clear, so the question is repeated.
    const answer = () => {
      const screen = terminal.screen();
      terminal.enter(":set-language");
      return screen;
    };
    await until("the language", answer, (screen) => /^helm\b/m.test(screen));
  });
});
