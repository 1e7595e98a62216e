import { readFileSync } from "node:fs";
import * as path from "node:path";
import { describe, test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { CHART, FINDING, FIX, FIXED, HOVER, need, QOS, ROOT, SHOP, TEMPLATE, TIMING, until } from "./sandbox.js";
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

  async function open(context: TestContext, file: string, files: Record<string, string>): Promise<Terminal> {
    const terminal = new Terminal(context);
    terminal.sandbox.write(".config/helix/config.toml", shipped("config.toml"));
    terminal.sandbox.write(".config/helix/languages.toml", shipped("languages.toml") + PEER);
    terminal.sandbox.writeAll(files);
    terminal.start(".", hx, terminal.sandbox.path(file));
    await terminal.shows("apiVersion");
    return terminal;
  }

  /** For what Helix asks for only on a key, as it does for hints. */
  async function pressesUntil(terminal: Terminal, keys: string, ...texts: string[]): Promise<void> {
    const press = async () => {
      terminal.type(keys);
      await sleep(500);
      return terminal.screen();
    };
    await until(texts.join(" and "), press, (screen) => texts.every((text) => screen.includes(text)));
  }

  test("beside yaml-language-server: hint, timing, hover and fix", async (context) => {
    const terminal = await open(context, "shop.yaml", { "shop.yaml": SHOP });
    await pressesUntil(terminal, ";", QOS, TIMING);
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
    const terminal = await open(context, "shop.yaml", { "shop.yaml": SHOP.replace("kind: ", "kind:    ") });
    await terminal.shows("●");
    terminal.enter(":format");
    await terminal.shows("kind: Deployment");
    terminal.enter(":w");
    await terminal.sandbox.holds("shop.yaml", SHOP);
  });

  test("both servers report", async (context) => {
    const terminal = await open(context, "shop.yaml", { "shop.yaml": `${SHOP}---\na: 1\na: 2\n` });
    const marks = [/^●.* memory: 128m/m, /^●.* a: 2/m];
    await until("a mark from each", () => terminal.screen(), (screen) => marks.every((mark) => mark.test(screen)));
    terminal.type(" d");
    await terminal.shows(FINDING, "Map keys must be unique");
  });

  test("a Helm template", async (context) => {
    const terminal = await open(context, "chart/templates/web.yaml", { "chart/templates/web.yaml": TEMPLATE });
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

  test("a chart: hover, the choice of values, from a template to its helper, and completion there", async (context) => {
    const terminal = await open(context, "chart/templates/pod.yaml", CHART);
    await pressesUntil(terminal, ";", "QoS: BestEffort · values-prod.yaml: Guaranteed");
    terminal.type("gg a");
    await terminal.shows("Show with values-prod.yaml");
    terminal.press("Enter");
    await terminal.hides("Show with values-prod.yaml");
    terminal.enter("/web.image");
    // Helix keeps its hints until the next edit, so it is the hover that shows the choice.
    await pressesUntil(terminal, "; k", "Renders to", "With values-prod.yaml", "The image with its tag.");
    terminal.press("Escape");
    await terminal.hides("Renders to");

    terminal.type("gd");
    await until("a mark", () => terminal.screen(), (screen) => /^●.*{{ .Values.image.repositry/m.test(screen));
    terminal.enter("/repositry");
    terminal.type("crepo");
    await terminal.shows("repository property");
    terminal.press("Tab", "Enter");
    await terminal.shows("{{ .Values.image.repository }}:");
    await terminal.hides("●");
  });
});
