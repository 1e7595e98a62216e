// No JetBrains IDE runs here. This starts the template's command from LSP4J, the library under LSP4IJ.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, realpathSync } from "node:fs";
import * as path from "node:path";
import { test } from "node:test";

import { FIX, FIXED, HOVER, need, QOS, ROOT, Sandbox, SHOP, TIMING } from "./sandbox.js";

test("LSP4J, with the LSP4IJ template: hint, timing, hover, fix and structure", (context) => {
  const plugins = path.join(need("jdtls"), "../../libexec/jdtls/plugins");
  const jars = readdirSync(plugins).filter((name) => /^(org\.eclipse\.lsp4j|com\.google\.gson)/.test(name));
  const java = path.join(realpathSync(need("javac")), "../java");
  const sandbox = new Sandbox();
  context.after(() => sandbox.remove());

  const args = [
    "-Dfile.encoding=UTF-8",
    ...["--class-path", jars.map((jar) => path.join(plugins, jar)).join(path.delimiter)],
    path.join(ROOT, "tests/editors/Lsp4jClient.java"),
    path.join(ROOT, "editors/jetbrains"),
    sandbox.write("a b/shop.yaml", SHOP),
    FIX,
  ];
  const output = execFileSync(java, args, { encoding: "utf8", env: sandbox.env, timeout: 120_000 });
  const seen = JSON.parse(output) as Record<string, unknown>;

  const expected = {
    diagnostics: "fractional-bytes",
    rulePage: "fractional-bytes",
    hints: QOS,
    lenses: TIMING,
    lensPage: "SIGTERM",
    hover: HOVER,
    outline: "Deployment/web",
  };
  for (const [feature, text] of Object.entries(expected)) {
    assert.ok(String(seen[feature]).includes(text), `${feature} lacks ${text}: ${String(seen[feature])}`);
  }
  assert.ok(Number(seen.folds) > 0);
  assert.equal(seen.selection, "700M");
  assert.equal(seen.fixed, FIXED);
  assert.deepEqual(seen.messages, []);
  assert.equal(seen.exitStatus, 0);
});
