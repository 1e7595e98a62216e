// The page that `podsight report` writes, in Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";

import { need, required, Sandbox, SERVER } from "./sandbox.js";

const WORKLOADS = 2000;
const POOLS = ["a", "b", "c"].map(
  (zone) => `[[node-pools]]
name = "main-${zone}"
count = 12
allocatable = { cpu = "16", memory = "64Gi", pods = 250 }
labels = { "topology.kubernetes.io/zone" = "${zone}" }
`,
);

function deployment(nth: number): string {
  const [name, labels] = [nth === 0 ? "<img src=x>" : `app-${nth}`, { app: `app-${nth}` }];
  const requests = { cpu: `${20 + (nth % 23) * 10}m`, memory: `${64 * (1 + (nth % 7))}Mi` };
  const resources = [{ requests }, { requests, limits: { memory: "1Gi" } }, { limits: requests }, {}][nth % 4];
  const probe = (initialDelaySeconds: number) => ({ tcpSocket: { port: 80 }, initialDelaySeconds });
  const containers = [{ name: "main", image: "main:1", resources, readinessProbe: probe(0), livenessProbe: probe(nth % 60) }];
  const spec = { replicas: 1 + (nth % 3), selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
  return JSON.stringify({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name, namespace: `team-${nth % 14}` }, spec });
}

describe("the report, in Chromium", () => {
  const sandbox = new Sandbox();
  const [requests, problems]: [string[], string[]] = [[], []];
  let browser: Browser;
  let page: Page;

  before(async () => {
    sandbox.write("shop/podsight.toml", POOLS.join(""));
    sandbox.write("shop/all.yaml", Array.from({ length: WORKLOADS }, (_, nth) => deployment(nth)).join("\n---\n"));
    execFileSync(SERVER, ["report", "shop"], { cwd: sandbox.home });
    browser = await chromium.launch({ executablePath: need("chromium"), args: ["--disable-background-networking", "--disable-gpu"] });
    page = await browser.newPage({ viewport: { width: 1366, height: 800 } });
    page.on("request", (request) => requests.push(request.url()));
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.message));
    await page.goto(pathToFileURL(sandbox.path("podsight-report.html")).href);
  });

  after(async () => {
    await browser.close();
    await sandbox.remove();
  });

  test("lists every workload as text, and asks for nothing", async () => {
    assert.equal(await page.locator("tbody tr").count(), WORKLOADS);
    assert.match(await page.locator("tbody td").first().innerText(), /<img src=x>/);
    assert.deepEqual([requests.length, problems], [1, []]);
  });

  test("sorts by amount, and filters", async () => {
    const first = page.locator("tbody tr").first().locator("td").nth(7);
    await page.locator("th button", { hasText: "Memory limit" }).click();
    assert.equal(await first.innerText(), "1Gi");
    await page.keyboard.press("Enter");
    assert.equal(await first.innerText(), "-");
    await page.locator("input").fill("app-199 team-3/");
    assert.equal(await page.locator("tbody tr:not([hidden])").count(), 2);
  });

  test("follows the theme, and fits a phone", async () => {
    const backgrounds = new Set<unknown>();
    for (const [colorScheme, width] of [["light", 1366], ["dark", 375]] as const) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      backgrounds.add(await page.evaluate("getComputedStyle(document.body).backgroundColor"));
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width);
      await page.screenshot({ path: path.join(path.dirname(required("PODSIGHT_SCREENSHOT")), `report-${colorScheme}.png`), fullPage: true });
    }
    assert.equal(backgrounds.size, 2);
  });
});
