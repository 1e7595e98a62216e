// Real keys in VS Code with its default settings, in a clone that has no podsight.toml and no open file at first.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, afterEach, before, describe, test } from "node:test";

import { script, Sandbox, SERVER, SHOP, until } from "./sandbox.js";
import { Workbench } from "./workbench.js";

const LIST = ".suggest-widget.visible";
const PROBLEMS = ".part.panel";

const object = (apiVersion: string, kind: string, name: string) =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n`;
const RBAC = "rbac.authorization.k8s.io/v1";
const pod = (name: string) => `${object("v1", "Pod", name)}spec:\n  containers:\n  - name: web\n    image: web:1\n`;

/** What VS Code or podsight could offer in place of the typed words. */
const OTHERS = [
  object(RBAC, "ClusterRole", "view-secrets"),
  object("v1", "ServiceAccount", "api-admin"),
  pod("worker").replace("spec:", "  labels: {app: api-worker}\nspec:"),
].join("---\n");

/** A file's name, its text, the keys that are typed at its end, and what they must add. */
const CASES: [string, string, string, string][] = [
  ["role.yaml", `${object(RBAC, "RoleBinding", "a")}roleRef:\n  kind: ClusterRole`, "\nname: view\n#", "\n  name: view\n  #"],
  ["account.yaml", `${pod("a")}  `, "serviceAccountName: api\n#", "serviceAccountName: api\n  #"],
  ["tab.yaml", `${pod("b")}  `, "serviceAccountName: api\t#", "serviceAccountName: api #"],
  ["selector.yaml", `${object("v1", "Service", "a")}spec:\n  selector:`, "\napp: api\n#", "\n    app: api\n    #"],
  ["route.yaml", "", "kind: Route\napiVersion: v1\n#", "kind: Route\napiVersion: v1\n#"],
  ["script.yaml", `# configuration\n${pod("c")}    args:\n    - |\n      `, "echo config\na: b\n- c", "echo config\n      a: b\n      - c"],
  ["empty.yaml", `${pod("d")}  `, 'serviceAccountName: ""\n#', 'serviceAccountName: ""\n  #'],
  ["chart/templates/map.yaml", "# environments\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}", "-env\n#", "-env\n  #"],
  ["chart/templates/_notes.tpl", "{{/* A */}}", "\n{{/* B */}}\n{{/*\nC\n*/}}", "\n{{/* B */}}\n{{/*\nC\n*/}}"],
  ["chart/values-prod.yaml", "autoscaling:", "\nenabled: true\nminReplicas: 2", "\n  enabled: true\n  minReplicas: 2"],
];

/** Files for the other tests. */
const FILES = {
  "asked.yaml": `${pod("e")}  `,
  "broken.yaml": `${pod("f")}    args: [a\n`,
  "choice.yaml": `${pod("g")}    `,
  "fast.yaml": `${pod("h")}    `,
  "lists.yaml": pod("i").trimEnd(),
  "embedded.yaml": `${object("v1", "ConfigMap", "a")}data:\n  jobs.yaml: |\n    `,
  "chart/templates/half.yaml": `${pod("j")}    resources:`,
  ".github/workflows/ci.yaml": "on: push\njobs:\n  a:\n    steps:\n      ",
};

const CHART = {
  "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
  "chart/values.yaml": "autoscaling:\n  enabled: false\n  minReplicas: 1\n",
};
const WIDE = SHOP.replace("livenessProbe:\n", "livenessProbe:\n            initialDelaySeconds: 8\n            terminationGracePeriodSeconds: 5\n");
const CLASS = `${object("scheduling.k8s.io/v1", "PriorityClass", "batch")}value: 1`;

/** As much of a page's element as the tests use. */
interface Piece {
  textContent: string;
  closest(selector: string): Piece;
  querySelector(selector: string): Piece;
  getBoundingClientRect(): { left: number; right: number; width: number };
}

describe("Typing in VS Code", () => {
  const sandbox = new Sandbox();
  const code = new Workbench(sandbox);
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: sandbox.path("shop"), stdio: "pipe" });

  /** Gives the file's text. */
  async function openAtEnd(name: string): Promise<string> {
    await code.open(name.split("/").at(-1) ?? name);
    await code.page.keyboard.press("Control+End");
    const text = sandbox.read(`shop/${name}`);
    if (text !== "" && !name.startsWith(".github")) {
      await code.knowsFile();
    }
    return text;
  }

  /** Types a dash on a new line, and waits until the cursor is back in the list, at `column`. */
  async function startItem(column: number): Promise<void> {
    await code.type("\n- ");
    await code.shows(".statusbar", `, Col ${column}`);
  }

  async function saved(name: string, before: string): Promise<string> {
    await code.page.keyboard.press("Control+S");
    return until(`${name} to be saved`, () => sandbox.read(`shop/${name}`), (text) => text !== before && text !== "");
  }

  /** Looks at hints, lenses and explanations. The manifest's own code may be wider than its editor. */
  async function assertNothingIsCutOff(): Promise<void> {
    const ours = code.page.locator('.codelens-decoration a, .view-line > span:has-text("QoS"), [data-uri^=podsight-explain] .view-line > span');
    const cutOff = await ours.evaluateAll((pieces: Piece[]) =>
      pieces
        .filter((piece) => {
          const minimap = piece.closest(".monaco-editor").querySelector(".minimap").getBoundingClientRect();
          const limit = minimap.width > 0 ? minimap.left : piece.closest(".monaco-editor").getBoundingClientRect().right;
          return piece.getBoundingClientRect().right > limit;
        })
        .map((piece) => piece.textContent),
    );
    assert.ok((await ours.count()) > 2);
    assert.deepEqual(cutOff, []);
  }

  before(async () => {
    const vsix = script("vsix/build", "--server", SERVER, "--out", sandbox.home);
    sandbox.writeAll({ "others.yaml": OTHERS, "shop.yaml": WIDE, "class.yaml": CLASS }, "shop");
    git("init", "--initial-branch=main");
    git("add", "--all");
    git("commit", "--message=first");
    git("init", "--bare", sandbox.path("origin"));
    git("remote", "add", "origin", sandbox.path("origin"));
    git("push", "--set-upstream", "origin", "main");
    await code.start([vsix], sandbox.path("shop"));
  });

  afterEach(async () => {
    await code.page.keyboard.press("Escape");
  });

  after(async () => {
    await code.stop();
    await sandbox.remove();
  });

  test("plain manifests have problems before a file is opened", async () => {
    await code.command("View: Focus Problems");
    await code.shows(PROBLEMS, "0.128 bytes");
    // Up to here the folder had no chart. Ctrl+P keeps its list of files, so they are written before its first use.
    sandbox.writeAll({ ...CHART, ...FILES, ...Object.fromEntries(CASES.map(([name, text]) => [name, text])) }, "shop");
  });

  test("a refused update names its base, and goes away after a push", async () => {
    await openAtEnd("class.yaml");
    await code.type("0");
    await code.shows(PROBLEMS, "Compared with 'origin/main' at");
    await code.picture("refused-update");
    await saved("class.yaml", CLASS);
    git("commit", "--all", "--message=second");
    git("push");
    await code.hides(PROBLEMS, "Compared with");
    await code.command("View: Toggle Panel Visibility");
  });

  for (const [name, text, keys, added] of CASES) {
    test(`${name}: ${JSON.stringify(keys)}`, async () => {
      await openAtEnd(name);
      await code.type(keys);
      assert.equal(await saved(name, text), text + added);
    });
  }

  test("a word that cannot stand is completed", async () => {
    const text = await openAtEnd("choice.yaml");
    await code.accept("imagePullPolicy: Nev", "Never");
    await code.accept("\nstd", "stdin");
    await code.accept("t", "true", "Tab");
    assert.equal(await saved("choice.yaml", text), `${text}imagePullPolicy: Never\n    stdin: true`);
  });

  test("a template: a half-typed action, its signature, its output, and Ctrl+/", async () => {
    const text = await openAtEnd("chart/templates/half.yaml");
    await code.shows(".statusbar", "Helm");
    await code.type("\n{{- toYaml .Values.autoscaling | nindent ");
    await code.shows(".parameter-hints-widget", "nindent WIDTH TEXT");
    await code.type("1 }}");
    await code.command("podsight: Show What This Deploys");
    await code.shows(".view-line", "the fault is here");
    await code.picture("not-yaml");
    await code.command("View: Close Editors in Other Groups");
    await code.page.keyboard.press("Control+/");
    const comment = "\n      {{/* {{- toYaml .Values.autoscaling | nindent 1 }} */}}";
    assert.equal(await saved("chart/templates/half.yaml", text), text + comment);
  });

  test("a dash steps back out to the list, and Enter stays in the item", async () => {
    const text = await openAtEnd("lists.yaml");
    await startItem(5);
    await code.type("name: db\nports:\n- containerPort: 80");
    await startItem(9);
    await code.type("containerPort: 81");
    const ports = "    ports:\n      - containerPort: 80\n      - containerPort: 81";
    assert.equal(await saved("lists.yaml", text), `${text}\n  - name: db\n${ports}`);
  });

  test("a dash steps back in a block of text too", async () => {
    const text = await openAtEnd("embedded.yaml");
    await code.type("- job: a");
    await startItem(7);
    await code.type("job: b");
    assert.equal(await saved("embedded.yaml", text), `${text}- job: a\n    - job: b`);
  });

  test("Enter in other YAML is as without podsight", async () => {
    const name = ".github/workflows/ci.yaml";
    const text = await openAtEnd(name);
    await code.counts('.editor-actions [aria-label*="Explain This File"]', 0);
    await code.type("- uses: x\n");
    await code.shows(".statusbar", "Ln 6, Col 7");
    await code.type("- run: make");
    assert.equal(await saved(name, text), `${text}- uses: x\n      - run: make`);
  });

  test("a list closes before the server answers", async () => {
    const text = await openAtEnd("fast.yaml");
    await code.type("imagePullPolicy: ");
    await code.shows(LIST, "Always");
    await code.page.keyboard.type("Never\ntty: true\n#");
    assert.equal(await saved("fast.yaml", text), `${text}imagePullPolicy: Never\n    tty: true\n    #`);
  });

  test("names are offered before anything is typed, and on request", async () => {
    const text = await openAtEnd("asked.yaml");
    await code.type("serviceAccountName: ");
    await code.shows(LIST, "api-admin");
    await code.type("api");
    await code.hides(LIST, "api-admin");
    await code.page.keyboard.press("Control+Space");
    await code.shows(LIST, "api-admin");
    await code.type("\n");
    assert.equal(await saved("asked.yaml", text), `${text}serviceAccountName: api-admin`);
  });

  test("formatting says why it does nothing", async () => {
    await openAtEnd("broken.yaml");
    await code.opens(() => code.command("Format Document"), ".notification-list-item-message", "has a syntax error");
    await code.command("Notifications: Clear All Notifications");
  });

  test("nothing is cut off in a split editor with the minimap", async () => {
    await code.open("shop.yaml");
    await code.shows(".view-line", "QoS: Burstable · web has no CPU limit");
    await code.command("podsight: Explain This File");
    await code.shows(".view-line", "Deployment/web, 3 pods");
    await code.picture("explain-below");
    await assertNothingIsCutOff();
    await code.command("View: Close Editors in Other Groups");
    await code.command("View: Split Editor Right");
    await code.shows(".view-line", "QoS: Burstable …");
    await code.shows(".codelens-decoration", "unready after 5–11 s …");
    await code.picture("split");
    await assertNothingIsCutOff();
  });
});
