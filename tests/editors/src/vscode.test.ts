// One window for all tests, in order: starting VS Code is the slow part.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { after, afterEach, before, describe, test } from "node:test";

import { CHART, FIX, FIXED, QOS, required, Sandbox, script, SERVER, SHOP, TEMPLATE, TIMING, until } from "./sandbox.js";
import { Workbench } from "./workbench.js";

const LINES = ".view-line";
const LENSES = ".codelens-decoration";
const POPUP = ".monaco-hover";
const MESSAGES = ".notification-list-item-message";
const PANEL = ".part.panel";
const FADED = ".squiggly-inline-unnecessary";

const POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "web" },
  spec: { containers: [{ name: "web", image: "nginx:1.27" }] },
};

const STARTED = "apiVersion: v1\nkind: Pod\nmetadata:\n  name:   web\nspec:\n  containers:\n";
const API = ["api", "taken"].map((name) => `apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: ${name}\n`).join("---\n");
const PROD = `resources: [../base]
namespace: live
patches:
  - target: {kind: ServiceAccount, name: api}
    patch: "[{op: add, path: /automountServiceAccountToken, value: false}]"
`;

/** Stands in for the Kubernetes extension, which declares the language `helm` too. */
const HELM_LANGUAGE = {
  name: "helm-language",
  publisher: "test",
  version: "1.0.0",
  engines: { vscode: "*" },
  contributes: { languages: [{ id: "helm", aliases: ["Helm"], filenames: ["template.yaml"] }] },
};

describe("VS Code, from the .vsix", () => {
  const sandbox = new Sandbox();
  const code = new Workbench(sandbox);
  /** A server that notes each of its process ids. */
  const recording = (log: string) =>
    `#!/bin/sh\n[ "$1" = lsp ] && echo $$ >>'${sandbox.path(log)}'\nexec '${SERVER}' "$@"\n`;
  const started = (log: string) => (existsSync(sandbox.path(log)) ? sandbox.read(log).trim().split("\n") : []);
  const starts = async (log: string, count: number) =>
    Number((await until(`start ${count}`, () => started(log), (ids) => ids.length === count)).at(-1));
  const hover = () => code.command("Show or Focus Hover");
  const button = (name: string) => code.page.locator(".notification-list-item").getByRole("button", { name });

  before(async () => {
    const vsix = script("vsix/build", "--server", SERVER, "--out", sandbox.home);
    sandbox.write("extensions/test.helm-language-1.0.0/package.json", JSON.stringify(HELM_LANGUAGE));
    sandbox.write("shop/template.yaml", TEMPLATE);
    sandbox.writeAll(CHART, "shop");
    sandbox.write("shop/pod.json", JSON.stringify(POD, null, 2));
    sandbox.write("shop/typed.yaml", STARTED);
    sandbox.write("shop/base/api.yaml", API);
    sandbox.write("shop/base/kustomization.yaml", "resources: [api.yaml]\n");
    sandbox.write("shop/dev/kustomization.yaml", "resources: [../base, gone.yaml]\nnamePrefix: dev-\n");
    sandbox.write("shop/prod/kustomization.yaml", PROD);
    sandbox.write("shop/own-server", recording("workspace.pids"), 0o755);
    sandbox.write("shop/.vscode/settings.json", JSON.stringify({ "podsight.path": sandbox.path("shop/own-server") }));
    await code.start([vsix], sandbox.path("shop"), sandbox.write("shop/shop.yaml", SHOP));
  });

  afterEach(async () => {
    await code.page.keyboard.press("Escape");
  });

  after(async () => {
    await code.stop();
    await sandbox.remove();
  });

  test("the hint, the timing and the findings show with no settings", async () => {
    await code.shows(LINES, QOS);
    await code.shows(LENSES, TIMING);
    await code.counts(".squiggly-warning", 1);
    await code.counts(".squiggly-info", 2);
  });

  test("an untrusted workspace cannot choose the server", async () => {
    await code.shows(".statusbar", "Restricted Mode");
    assert.deepEqual(started("workspace.pids"), []);
  });

  test("the hover, and the screenshot", async () => {
    await code.command("Notifications: Clear All Notifications");
    await code.command("View: Close Primary Side Bar");
    await code.goTo(SHOP, "700M");
    await code.opens(hover, POPUP, "Quick Fix");
    await code.shows(POPUP, "it is a hard cap");
    await code.page.locator(".part.editor").screenshot({ path: required("PODSIGHT_SCREENSHOT") });
  });

  test("a finding's code opens its rule", async () => {
    await code.opens(hover, POPUP, "decimal-memory-unit");
    await code.page.locator(POPUP).getByText("decimal-memory-unit").click();
    await code.pageShows("One fix keeps the number");
    await code.picture("rule");
  });

  test("a lens opens the probe's timeline beside the manifest", async () => {
    await code.page.locator(`${LENSES} a`, { hasText: "restarts" }).click();
    await code.pageShows("SIGTERM");
    await code.shows(LINES, QOS);
    await code.picture("lens");
    await code.command("View: Close Editors in Other Groups");
  });

  test("a long hover fits its box, and links to the rest", async () => {
    await code.goTo(SHOP, "resources");
    await code.opens(hover, POPUP, "To be Guaranteed");
    await code.picture("hover");
    const overflow = await code.page.locator(`${POPUP}-content`).filter({ visible: true }).first().evaluate((it: { scrollHeight: number; clientHeight: number }) => it.scrollHeight - it.clientHeight);
    assert.ok(overflow <= 1, `${overflow} px do not fit`);
    await code.page.locator(POPUP).getByText("More…").click();
    await code.pageShows("container_memory_working_set_bytes");
    await code.command("View: Close Editors in Other Groups");
  });

  test("the outline", async () => {
    await code.opens(() => code.command("Go to Symbol in Editor..."), ".quick-input-list", "Deployment/web");
  });

  test("settings apply without a restart", async () => {
    code.configure({
      "podsight.hints": false,
      "podsight.lenses": false,
      "podsight.rules": { "fractional-bytes": "error" },
    });
    await code.hides(LINES, QOS);
    await code.hides(LENSES, TIMING);
    await code.counts(".squiggly-error", 1);
    code.configure({ "podsight.exclude": ["shop.yaml"] });
    await code.counts(".squiggly-error, .squiggly-warning", 0);
    code.configure({ "podsight.kubernetesVersion": "one" });
    await code.shows(MESSAGES, 'unknown Kubernetes version "one"');
    code.configure({ "podsight.kubernetesVersion": "1.34" });
    await code.shows(LINES, QOS);
    await code.shows(LENSES, TIMING);
    await code.counts(".squiggly-warning", 1);
    await code.command("Notifications: Clear All Notifications");
  });

  test("M becomes Mi", async () => {
    await code.goTo(SHOP, "700M");
    await code.opens(() => code.page.keyboard.press("Control+."), ".action-widget .focused", FIX);
    await code.page.keyboard.press("Enter");
    await code.shows(LINES, "700Mi");
    await code.page.keyboard.press("Control+S");
    await sandbox.holds("shop/shop.yaml", FIXED);
  });

  test("explain this file", async () => {
    await code.command("podsight: Explain This File");
    await code.shows(LINES, "Deployment/web, 3 pods");
    await code.goTo(FIXED, "3\n");
    await code.page.keyboard.type("0");
    await code.shows(LINES, "Deployment/web, 30 pods");
    await code.picture("explain");
    await code.command("File: Revert File");
    await code.command("View: Close Editors in Other Groups");
  });

  test("the Problems panel has the files that are not open", async () => {
    await code.command("View: Focus Problems");
    await code.shows(PANEL, "There is no such file");
    await code.picture("problems");
    sandbox.write("shop/dev/gone.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: dev}}\n");
    await code.hides(PANEL, "There is no such file");
    await code.command("View: Toggle Panel Visibility");
  });

  test("show what this deploys", async () => {
    await code.open("api.yaml");
    await code.command("podsight: Show What This Deploys");
    await code.shows(LINES, "name: dev-api");
    await code.page.locator(`${LENSES} a`, { hasText: "Choose another unit" }).click();
    await code.pick("prod", "prod");
    await code.shows(LINES, "namespace: live");
    await code.picture("deploys");
    await code.page.locator(LINES, { hasText: /namespace:.live/ }).first().click();
    await code.page.keyboard.press("Enter");
    await code.shows(".editor-group-container.active .tab.active", "kustomization.yaml");
    await code.page.keyboard.type("a");
    await until("both sides to change", () => code.text(LINES), (seen) => seen.split("namespace: alive").length === 4);
    await code.command("File: Revert File");
    await code.command("View: Close Editors in Other Groups");
  });

  test("the report opens in a tab", async () => {
    await code.command("podsight: Show Capacity Report");
    await code.pageShows("No nodes are known");
    await code.picture("report");
    await code.command("View: Close Editor");
  });

  test("rename reaches a patch's target, and refuses a name that is taken", async () => {
    await code.open("api.yaml");
    await code.goTo(API, "api\n");
    const rename = async (name: string) => {
      await code.page.keyboard.press("F2");
      await code.page.locator(".rename-box input").fill(name);
      await code.page.keyboard.press("Enter");
    };
    await rename("taken");
    await code.shows("body", "'taken' is already taken");
    await code.command("Notifications: Clear All Notifications");
    await code.goTo(API, "api\n");
    await rename("backend");
    await code.shows(LINES, "backend");
    await code.command("File: Save All");
    await sandbox.holds("shop/prod/kustomization.yaml", PROD.replace("name: api", "name: backend"));
  });

  test("renaming a file updates its kustomization", async () => {
    await code.command("File: Reveal Active File in Explorer View");
    await code.shows(".explorer-folders-view .focused", "api.yaml");
    await code.page.keyboard.press("F2");
    await code.page.locator(".explorer-folders-view input").fill("backend.yaml");
    await code.page.keyboard.press("Enter");
    await code.page.getByRole("button", { name: "OK" }).click();
    await code.shows(".tabs-container", "backend.yaml");
    // The explorer takes the focus back once the file has moved, which would close the command palette.
    await code.shows(".explorer-folders-view .focused", "backend.yaml");
    await code.page.waitForTimeout(1500);
    await code.command("File: Save All");
    await sandbox.holds("shop/base/kustomization.yaml", "resources: [backend.yaml]\n");
    await code.command("View: Close Primary Side Bar");
  });

  test("typing keeps what was meant", async () => {
    await code.open("typed.yaml");
    await code.page.keyboard.press("Control+End");
    await code.knowsFile();
    await code.accept("  - name: web\nima", "image");
    await code.accept("web:1\nimagePullP", "imagePullPolicy");
    await code.shows(".suggest-widget", "IfNotPresent");
    await code.type("Never\nresources:\nrequests:\ncpu: 2\nmemory: 512Mi\n");
    await code.shows(LINES, "name:   web");
    await code.command("Format Document");
    // The command returns before the server answers, and a save would overtake its edits.
    await code.hides(LINES, "name:   web");
    await code.page.keyboard.press("Control+S");
    const typed = "  - name: web\n    image: web:1\n    imagePullPolicy: Never\n    resources:\n      requests:\n";
    await sandbox.holds("shop/typed.yaml", `${STARTED.replace(":   ", ": ")}${typed}        cpu: 2\n        memory: 512Mi\n`);
  });

  test("Tab goes through a snippet's amounts", async () => {
    await code.page.keyboard.press("Control+A");
    await code.page.keyboard.press("Delete");
    await code.type("Deployment");
    await code.shows(".suggest-widget", "apps/v1");
    await code.type("\nshop\tshop:1\t8080\t250m\t256Mi\t");
    await code.page.keyboard.press("Control+S");
    await until("the amounts", () => sandbox.read("shop/typed.yaml"), (text) => /cpu: 250m\n +memory: 256Mi\n/.test(text));
  });

  test("show the log", async () => {
    await code.command("podsight: Show Log");
    await code.shows(PANEL, "Starting podsight");
    await code.command("View: Toggle Panel Visibility");
  });

  test("a JSON manifest and a Helm template", async () => {
    await code.open("pod.json");
    await code.shows(LINES, "QoS: BestEffort");
    await code.open("template.yaml");
    await code.shows(".statusbar", "Helm");
    await code.counts(".squiggly-warning", 1);
  });

  test("a chart's template: hover, a faded branch, the choice of values and the live view", async () => {
    const template = CHART["chart/templates/pod.yaml"];
    await code.open("pod.yaml");
    await code.shows(LINES, "QoS: BestEffort");
    await code.shows(FADED, "args");
    await code.goTo(template, "web.image");
    await code.opens(hover, POPUP, "The image with its tag.");
    await code.shows(POPUP, "Renders to");
    await code.picture("chart");
    await code.page.keyboard.press("Escape");
    await code.page.locator(`${LENSES} a`, { hasText: "Shown with the default values" }).click();
    await code.pick("prod", "values-prod.yaml");
    await code.shows(LINES, "QoS: Guaranteed");
    await code.counts(FADED, 0);
    await code.command("podsight: Show What This Deploys");
    await code.shows(LINES, "memory: 1Gi");
    await code.picture("chart-deploys");
    await code.command("View: Close Editors in Other Groups");
  });

  test("a chart's helper and values: definition, a finding and completion", async () => {
    const [template, helpers] = [CHART["chart/templates/pod.yaml"], CHART["chart/templates/_helpers.tpl"]];
    await code.open("pod.yaml");
    await code.goTo(template, "web.image");
    await code.page.keyboard.press("F12");
    await code.shows(".tab.active", "_helpers.tpl");
    await code.counts(".squiggly-warning", 1);
    await code.goTo(helpers, "repositry");
    await code.page.keyboard.press("Control+D");
    await code.accept("repo", "repository");
    await code.counts(".squiggly-warning", 0);
    await code.page.keyboard.press("Control+S");
    await sandbox.holds("shop/chart/templates/_helpers.tpl", helpers.replace("repositry", "repository"));

    await code.open("values-prod.yaml");
    await code.page.keyboard.press("Control+End");
    await code.accept("ima", "image");
    await code.accept("ta", "tag");
    await code.type("'2'");
    await code.picture("chart-values");
    await code.page.keyboard.press("Control+S");
    await sandbox.holds("shop/chart/values-prod.yaml", `${CHART["chart/values-prod.yaml"]}image:\n  tag: '2'`);
  });

  test("the chosen environment decides how a chart is shown, also after a restart", async () => {
    await code.open("pod.yaml");
    await code.page.locator(".statusbar-item", { hasText: "All environments" }).click();
    await code.pick("prod", "prod");
    await code.shows(LENSES, "In prod");
    await code.command("podsight: Choose Environment");
    await code.pick("dev", "dev");
    await code.shows(LENSES, "Not deployed in dev");
    // A new server has forgotten the choice of values, and must be told the environment again.
    await code.command("podsight: Restart Server");
    await code.shows(LENSES, "Shown with the default values");
    await code.shows(LENSES, "Not deployed in dev");
    await code.command("podsight: Choose Environment");
    await code.pick("All", "All environments");
    await code.hides(LENSES, "Not deployed");
  });

  test("an untitled file", async () => {
    await code.command("File: New Untitled Text File");
    await code.shows(".tab.active", "Untitled");
    await code.command("Change Language Mode");
    await code.pick("yaml", "YAML");
    await code.page.keyboard.insertText("{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: a}]}}");
    await code.shows(LINES, "QoS: BestEffort");
    await code.command("View: Revert and Close Editor");
    await code.open("shop.yaml");
  });

  test("a missing server says what to do", async () => {
    code.configure({ "podsight.path": "~/nowhere/podsight" });
    await code.shows(MESSAGES, "it was not found. Correct the setting podsight.path");
    await button("Open Settings").waitFor();
    await code.hides(LINES, QOS);
    code.configure({ "podsight.path": "./own-server" });
    await code.shows(MESSAGES, "needs a trusted workspace");
    assert.deepEqual(started("workspace.pids"), []);
    await code.command("Notifications: Clear All Notifications");
  });

  test("the server's path applies without a restart, and the command restarts it", async () => {
    code.configure({ "podsight.path": sandbox.write("recording-server", recording("user.pids"), 0o755) });
    const first = await starts("user.pids", 1);
    await code.shows(LINES, QOS);
    await code.command("podsight: Restart Server");
    await starts("user.pids", 2);
    await until("the first server to end", () => existsSync(`/proc/${first}`), (alive) => !alive);
  });

  test("a crashed server comes back, and one that keeps crashing says what to do", async () => {
    for (const count of [2, 3, 4]) {
      const id = await starts("user.pids", count);
      // An edit that gets its answer shows that this process has finished starting.
      await code.goTo(FIXED, "5\n");
      await code.page.keyboard.press("Control+Backspace");
      await code.page.keyboard.type(String(count));
      await code.shows(LENSES, `unready after ${count}–`);
      process.kill(id, "SIGKILL");
    }
    await code.shows(MESSAGES, "keeps crashing");
    await button("Restart Server").click();
    await starts("user.pids", 5);
    await code.shows(LINES, QOS);
  });

  test("a workspace chooses the server once it is trusted", async () => {
    await code.command("Workspaces: Manage Workspace Trust");
    await code.page.locator(".workspace-trust-editor").getByRole("button", { name: /^Trust/ }).first().click();
    await until("the workspace's server", () => started("workspace.pids"), (ids) => ids.length > 0);
  });
});
