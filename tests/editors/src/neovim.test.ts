import * as path from "node:path";
import { describe, test, type TestContext } from "node:test";

import { CHART, FINDING, FIX, FIXED, HOVER, need, QOS, ROOT, SHOP, TEMPLATE, TIMING, until } from "./sandbox.js";
import { Terminal } from "./terminal.js";

/** The two lines that the docs ask for. */
const INIT = `vim.opt.runtimepath:append([[${path.join(ROOT, "editors/neovim")}]])\nvim.lsp.enable('podsight')\n`;
/** What a Helm plug-in does. */
const HELM = "vim.filetype.add({ pattern = { ['.*/templates/.*%.yaml'] = 'helm' } })";

for (const version of ["0.11", "0.12"]) {
  describe(`Neovim ${version}`, () => {
    const nvim = need(`nvim@${version}`);

    function open(context: TestContext, files: Record<string, string>, ...args: string[]): Terminal {
      const terminal = new Terminal(context);
      terminal.sandbox.writeAll({ ".config/nvim/init.lua": INIT, ...files });
      terminal.start(".", nvim, "-n", "-i", "NONE", ...args);
      return terminal;
    }

    test("a lone file, as under kubectl edit: hint, timing, hover and fix", async (context) => {
      const file = "tmp/kubectl-edit-1234.yaml";
      const terminal = open(context, { [file]: SHOP }, file);
      await terminal.shows(QOS, TIMING);
      terminal.enter("/700M");
      terminal.type("K");
      await terminal.shows(HOVER);
      terminal.type("gra");
      const choice = new RegExp(`(\\d+): ${FIX}`).exec(await terminal.shows(FIX));
      terminal.enter(choice?.[1] ?? "");
      await terminal.shows("memory: 700Mi");
      terminal.enter(":w");
      await terminal.sandbox.holds(file, FIXED);
    });

    test("lenses follow an edit, and then a change of settings", async (context) => {
      const terminal = open(context, { "shop/podsight.toml": "", "shop/shop.yaml": SHOP }, "shop/shop.yaml");
      await terminal.shows("unready after 5–11 s");
      terminal.enter(":%s/periodSeconds: 5/periodSeconds: 7/");
      await terminal.shows("unready after 7–15 s");
      const settings = "{ settings = { podsight = { lenses = false } } }";
      terminal.enter(`:lua vim.lsp.get_clients()[1]:notify('workspace/didChangeConfiguration', ${settings})`);
      await terminal.hides(TIMING);
    });

    test("formatting, and the findings of a file that is not open", async (context) => {
      const files = { "shop/podsight.toml": "", "shop/a.yaml": SHOP.replace("kind: ", "kind:    "), "shop/b.yaml": SHOP };
      const terminal = open(context, files, "shop/a.yaml");
      await terminal.shows(QOS);
      terminal.enter(":lua vim.lsp.buf.format({ timeout_ms = 60000 })");
      terminal.enter(":w");
      await terminal.sandbox.holds("shop/a.yaml", SHOP);
      terminal.enter(":lua vim.wait(60000, function() return #vim.diagnostic.get(vim.fn.bufadd('shop/b.yaml')) > 0 end)");
      terminal.enter(":lua vim.diagnostic.setqflist()");
      await terminal.shows("b.yaml|21");
    });

    test("a Helm template", async (context) => {
      const file = "chart/templates/web.yaml";
      const terminal = open(context, { [file]: TEMPLATE, ".config/nvim/filetype.lua": HELM }, file);
      await until("a sign", () => terminal.screen(), (screen) => /^W +memory: 128m/m.test(screen));
      terminal.enter("/128m");
      terminal.press("C-w", "d");
      await terminal.shows(FINDING);
      terminal.enter(":set filetype?");
      await terminal.shows("filetype=helm");
    });

    test("a template: its type, a fold, a comment, and the rename of a value", async (context) => {
      const terminal = open(context, CHART, "chart/templates/pod.yaml");
      await terminal.shows("QoS: BestEffort");
      terminal.enter(":lua vim.wait(60000, function() return vim.fn.foldlevel(10) > vim.fn.foldlevel(9) end)");
      terminal.enter("/quiet");
      terminal.type("grn");
      await terminal.shows("New Name: quiet");
      terminal.enter("ly");
      await terminal.shows("if .Values.quietly");
      terminal.type("zc9Ggcc");
      await terminal.shows("2 lines: {{- if", "{{/* resources:");
    });

    test("a chart: hover, completion, the choice of values, and from a template to its helper", async (context) => {
      const terminal = open(context, CHART, "chart/templates/pod.yaml");
      await terminal.shows("QoS: BestEffort · values-prod.yaml: Guaranteed", "Shown with the default values");
      terminal.enter("/web.image");
      terminal.type("K");
      await terminal.shows("Renders to", "The image with its tag.");
      terminal.type("gggra");
      const choice = /(\d+): Show with values-prod/.exec(await terminal.shows("Show with values-prod.yaml"));
      terminal.enter(choice?.[1] ?? "");
      await terminal.shows("QoS: Guaranteed · values.yaml: BestEffort");

      terminal.enter("/web.image");
      terminal.press("C-]");
      await terminal.shows('define "web.image"');
      await until("a sign", () => terminal.screen(), (screen) => /^W +{{ .Values.image.repositry/m.test(screen));
      terminal.enter("/repositry");
      terminal.type("cwrepo");
      terminal.press("C-x", "C-o");
      await terminal.shows("{{ .Values.image.repository }}:");
      terminal.press("Escape");
      await until("no sign", () => terminal.screen(), (screen) => !/^W /m.test(screen));

      terminal.enter(":hide edit chart/values-prod.yaml");
      await terminal.shows("resources: QoS: Guaranteed");
    });
  });
}
