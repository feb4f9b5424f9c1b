import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import type { Browser } from "playwright-core";
import { launch, Tab } from "./browser";
import { Lab, needing, type Server } from "./programs";

const AWKWARD_NAMES = ["<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "=cmd()", "'; DROP"];

describe("on a server with no agent and no Slurm", needing("chromium"), () => {
  const lab = new Lab();
  let browser: Browser;
  before(async () => {
    browser = await launch();
  });
  after(() => Promise.all([browser?.close(), lab.close()]));

  async function load(server: Server, runs: object[]): Promise<void> {
    const times = { start: "2026-01-01T00:00:00Z", end: "2026-01-01T01:00:00Z" };
    const response = await fetch(`${server.url}api/v1/import`, {
      method: "POST",
      headers: { authorization: `Bearer ${server.token("admin")}`, "content-type": "application/json" },
      body: JSON.stringify({
        runs: runs.map((run) => ({ state: "COMPLETED", nodes: "n1", ...times, ...run })),
      }),
    });
    assert.ok(response.ok, await response.text());
  }

  const walk = (name: string, steps: (tab: Tab, server: Server) => Promise<void>, expected?: RegExp) =>
    it(name, async () => {
      const server = await lab.fleetlens("server");
      await (await Tab.open(browser, server.url)).during((tab) => steps(tab, server), expected);
    });

  walk("each empty page says what to do next", async (tab, server) => {
    const advice = {
      "": `fleetlens agent --push ${server.url}api/v1/write`,
      jobs: "fleetlens import",
      nodes: "fleetlens agent --push",
      storage: "Status says what to do",
      fabric: "Status says what to do",
      waste: "counted once a node is known",
      alerts: "No alert is open",
      scaling: "fleetlens scale status",
      status: "Not set up",
    };
    for (const [page, text] of Object.entries(advice)) {
      await tab.visit(`#/${page}`);
      await tab.sees(text);
    }
  });

  it("an FSx file system that cannot be read says why, and shows no figure as zero", async () => {
    const server = await lab.fleetlens(
      "server",
      "--fsx",
      "fs-0123456789abcdef0",
      "--aws-region",
      "us-east-1",
    );
    await (await Tab.open(browser, server.url)).during(async (tab) => {
      await tab.page.clock.install();
      await tab.visit("#/storage");
      const card = tab.card("FSx for Lustre");
      for (let left = 200; left > 0 && !(await card.getByRole("status").isVisible()); left--) {
        await tab.page.clock.fastForward(15_000);
        await tab.settled();
      }
      assert.match(await card.innerText(), /GetMetricData failed[\s\S]*Read\s+–[\s\S]*Free\s+–/);
    });
  });

  walk("the scale journal shows as history, with its tripped breaker", async (tab, server) => {
    const begun = { time: "2026-01-01T00:00:00Z", step: "begun", actor: "policy" };
    const targets = [{ node: "n1", instance_id: "i-0123456789abcdef0", why: "idle for 2h" }];
    const records = [
      { format: "fleetlens scale journal", version: 1, cluster_arn: "arn:cluster/abc", cluster_name: "prod" },
      { ...begun, operation: "a", action: "down", group: "workers", targets },
      { ...begun, operation: "a", step: "removed", instances: ["i-0123456789abcdef0"] },
      { ...begun, operation: "b", action: "trip-breaker" },
      { ...begun, operation: "b", step: "ended" },
    ];
    mkdirSync(`${server.data}/scale`);
    writeFileSync(
      `${server.data}/scale/abc.journal`,
      records.map((record) => `${JSON.stringify(record)}\n`).join(""),
    );
    await tab.visit("#/scaling");
    await tab.sees("fleetlens scale reset-breaker");
    await tab.sees("idle for 2h");
  });

  walk("users' text stays text, in the page and in CSV", async (tab, server) => {
    await load(
      server,
      AWKWARD_NAMES.map((name, index) => ({ job_id: `${index + 1}`, name, user: name, account: name })),
    );
    await tab.visit("#/jobs?sort=id&order=asc");
    assert.deepEqual(await tab.column("Name"), AWKWARD_NAMES);
    const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.follow("Export CSV")]);
    assert.match(readFileSync(await download.path(), "utf8"), /,"?'=cmd\(\)/);
    for (const [index, name] of AWKWARD_NAMES.entries()) {
      await tab.visit(`#/jobs/${index + 1}`);
      assert.equal(await tab.page.locator(".subtitle").textContent(), name);
      await tab.follow(name);
      assert.deepEqual(await tab.column("User"), [name]);
      await tab.page.getByRole("combobox", { name: "Search" }).fill(name);
      await tab.page.getByRole("listbox").getByText(name).first().waitFor();
    }
    assert.equal(await tab.page.locator("body script, main img").count(), 0);
  });

  walk(
    "the policy stops an inline script",
    async (tab) => {
      await tab.visit("");
      await tab.page.evaluate(() => {
        document.body.appendChild(document.createElement("script")).textContent = "document.title = 'ran'";
      });
      assert.notEqual(await tab.page.title(), "ran");
    },
    /Content Security Policy/,
  );

  walk("a requeued job with no samples shows each attempt, and no figure as zero", async (tab, server) => {
    const later = { start: "2026-01-02T00:00:00Z", end: "2026-01-02T02:00:00Z", nodes: "n2" };
    await load(server, [
      { job_id: "7", state: "NODE_FAIL" },
      { job_id: "7", ...later },
    ]);
    await tab.visit("#/jobs/7");
    await tab.sees("attempt 2 of 2");
    await tab.sees("No samples of this run");
    assert.match(await tab.page.locator(".stats").innerText(), /Utilisation\s+–\s+CPU efficiency\s+–/);
    assert.deepEqual(await tab.column("State", tab.card("Attempts")), ["Node fail", "Completed"]);
    await tab.follow("7", tab.card("Attempts"));
    await tab.sees("attempt 1 of 2");
  });
});
