import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import type { Browser } from "playwright-core";
import type { Overview, Status, Storage } from "../src/api/types";
import { launch, Tab } from "./browser";
import { Lab, needing, type Server } from "./programs";
import { jobWith, WALKS } from "./walks";

describe("on the demo", needing("chromium"), () => {
  const lab = new Lab();
  let browser: Browser;
  let demo: Server;
  before(async () => {
    [browser, demo] = await Promise.all([launch(), lab.fleetlens("demo")]);
  });
  after(() => Promise.all([browser?.close(), lab.close()]));

  const walk = (name: string, steps: (tab: Tab) => Promise<void>, expected?: RegExp) =>
    it(name, async () => {
      const opened = await Tab.open(browser, demo.url);
      await opened.during((tab) => tab.visit("").then(() => steps(tab)), expected);
    });

  for (const [name, steps] of Object.entries(WALKS)) walk(name, steps);

  walk(
    "it refreshes, keeps what it has while the server is away, and recovers",
    async (tab) => {
      const { page } = tab;
      await page.route("**/api/v1/overview", (route) => route.abort());
      await tab.sees(/This is out of date: the server does not answer/);
      assert.equal(await page.locator(".tile").count(), 64);
      await page.unroute("**/api/v1/overview");
      await page.getByText("This is out of date").waitFor({ state: "detached" });
    },
    /ERR_FAILED.*overview/,
  );

  walk("a large cluster's tiles have no names, and still tell of each accelerator", async (tab) => {
    const overview = await tab.api<Overview>("overview");
    const copies = ["a", "b", "c"].flatMap((copy) =>
      overview.nodes.map((node) => ({ ...node, name: node.name + copy })),
    );
    await tab.page.route("**/api/v1/overview", (route) =>
      route.fulfill({ json: { ...overview, nodes: copies } }),
    );
    await tab.page.reload();
    const tile = tab.page.locator('.dense [data-node="h100-st-5c"]');
    await tile.hover({ position: { x: 1, y: 5 } });
    assert.match(await tab.page.getByRole("tooltip").innerText(), /^h100-st-5c · accelerator 0/);
    assert.equal(await tile.innerText(), "");
  });

  walk("the storage page has FSx now, and over the chosen range", async (tab) => {
    await tab.follow("Storage");
    const card = tab.card("FSx for Lustre");
    assert.match(await card.innerText(), /fs-0de30[\s\S]*Read\s+[\d.]+ GB\/s[\s\S]*Free\s+[\d.]+ TiB/);
    for (const title of ["Throughput", "Operations a second", "Free space"]) await tab.chart(title).waitFor();
    const [answer] = await Promise.all([tab.page.waitForResponse(/storage\?from=7d/), tab.follow("7d")]);
    const [fsx] = ((await answer.json()) as Storage).fsx;
    assert.equal(fsx?.history.step_seconds, 3600);
  });

  walk("while Prometheus is away, it says so and does not count the nodes as silent", async (tab) => {
    const [status, overview] = await Promise.all([tab.api<Status>("status"), tab.api<Overview>("overview")]);
    const failing = { name: "Prometheus", role: "source", state: "failing", last_success: null };
    const totals = { ...overview.totals, reporting: null };
    const nodes = overview.nodes.map((node) => ({ ...node, reporting: null }));
    await tab.page.route("**/api/v1/status", (route) =>
      route.fulfill({ json: { ...status, checks: [failing] } }),
    );
    await tab.page.route("**/api/v1/overview", (route) =>
      route.fulfill({ json: { ...overview, totals, nodes } }),
    );
    await tab.page.reload();
    await tab.sees("Prometheus cannot be read");
    await tab.page.locator(".tile").first().waitFor();
    assert.match(await tab.page.locator(".stats").innerText(), /Nodes reporting\s+–/);
  });

  walk("nothing is asked while it is paused", async (tab) => {
    await tab.page.clock.install();
    await tab.press("Live");
    await tab.page.reload();
    await tab.settled();
    const asked: string[] = [];
    tab.page.on("request", (request) => asked.push(request.url()));
    await tab.page.clock.fastForward(60_000);
    await tab.settled();
    assert.deepEqual(asked, []);
    await Promise.all([tab.page.waitForRequest(/overview/), tab.press("Paused")]);
  });

  walk("a zoom into expired series says that it shows the stored timeline", async (tab) => {
    await tab.page.route(/charts\/runs\/\d+\?/, async (route) => {
      await route.fulfill({ response: await route.fetch({ url: route.request().url().split("?")[0] }) });
    });
    await tab.visit(`#/jobs/${await jobWith(tab, "hung")}?from=1h`);
    await tab.sees("the run's stored timeline");
    await tab.chart("Accelerator power").waitFor();
  });

  walk("the admin's token lets one silence an alert, and lift the silence", async (tab) => {
    await tab.follow("Alerts");
    assert.equal(await tab.page.getByRole("button", { name: "Silence" }).count(), 0);
    await tab.press("Sign in");
    await tab.page.getByLabel("Token").fill(demo.token("admin"));
    await tab.press("Sign in");
    await tab.press("Silence");
    await tab.page.getByLabel("Comment").fill("<b>on it</b>");
    await tab.press("Silence", tab.page.getByRole("dialog"));
    await tab.card("Silences").getByText("<b>on it</b>").waitFor();
    await tab.card("Open alerts").getByText("Silenced").waitFor();
    await tab.press("Lift");
    await tab.card("Silences").waitFor({ state: "detached" });
  });

  walk("the viewer's token can be signed out of", async (tab) => {
    await tab.press("Sign in");
    await tab.page.getByLabel("Token").fill(demo.token("viewer"));
    await tab.press("Sign in");
    await tab.press("Sign out");
    await tab.sees("Sign in");
    assert.deepEqual(await tab.page.context().cookies(), []);
  });

  walk(
    "a wrong address says what is wrong",
    async (tab) => {
      await tab.visit("#/nowhere/%");
      await tab.sees("There is no such page");
      await tab.visit("#/jobs/999999999");
      assert.match(await tab.page.getByRole("alert").innerText(), /999999999/);
      await tab.visit("#/jobs?sort=colour");
      assert.match(await tab.page.getByRole("alert").innerText(), /sort/i);
      await tab.visit("#/waste?from=yesterday&by=colour");
      await tab.heading("By user");
    },
    /status of 40[04]/,
  );
});
