import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { afterAll, expect, onTestFinished, test } from "vitest";
import which from "which";
import { parseUsd, sumMoney } from "@/lib/usage/pricing/money";
import { advised, counts, message, record, times } from "./support/logs";
import { createSandbox } from "./support/processes";

const box = createSandbox();
afterAll(box.remove);
const ODD_TEAM = 'a "quoted",\\ team\nof two lines';
const now = new Date().toISOString();
const LOG = [
  ...times(400, (id) =>
    record(advised(id), 0, { timestamp: now, conversation_id: `c/${id % 50}`, tags: { team: `t${id % 40}` } }),
  ),
  record(advised("odd", { prompt: counts(1_000_000) }), 0, { timestamp: now, tags: { team: ODD_TEAM } }),
  record(advised("failed", { error: "overloaded" }), 0, { timestamp: now }),
  record(message("unpriced", counts(10, 1), { model: "claude-unheard-of" }), 0, { timestamp: now }),
  record(message("old"), 0, { timestamp: "2025-01-01T00:00:00Z" }),
];
await box.run(["import", box.write("log.jsonl", LOG), "--user", "u1"]);
const { token } = await box.json("token", "create", "reader", "--scope", "read");
const sender = await box.json("token", "create", "sender", "--scope", "ingest");
await box.run(["budget", "set", "all", "--monthly-usd", "1"]);
const { url, api } = await box.serve();
const MONTH_USD = 400 * 0.081 + 5.031 + 0.006;

const elsewhere = { ADVISOR_LEDGER_DATA: join(box.folder, "elsewhere"), ADVISOR_LEDGER_TOKEN: token };
const scrape = (bearer) => fetch(`${url}/metrics`, { headers: bearer ? { authorization: `Bearer ${bearer}` } : {} });

test.each([[[]], [["--filter", "role=advisor", "--filter", "team=t1"]], [["--to", "2025-12-31"]]])(
  "an export under %j adds up to the report, in both formats",
  async (scope) => {
    const { total } = await box.json("report", ...scope);
    const lines = (await box.run(["export", ...scope])).stdout.trimEnd().split("\n").map(JSON.parse);
    const cells = parse((await box.run(["export", "--csv", ...scope])).stdout, { columns: true });
    for (const rows of [lines, cells])
      expect(sumMoney(rows, (row) => parseUsd(row.cost_usd || "0"))).toBe(parseUsd(total.cost_usd));
    expect(cells.map((row) => [row.team, JSON.parse(row.tags)])).toEqual(
      lines.map((row) => [row.team ?? "", row.tags]),
    );
    expect(new Set(lines.map((row) => `${row.response_id} ${row.iteration}`)).size).toBe(lines.length);
    expect(new Set(lines.map((row) => row.response_id)).size).toBe(total.responses);
  },
);

test("an export leaves what is unknown null, and has a header when empty", async () => {
  const rows = (await api("/export?filter=team%3D", { token })).body.trimEnd().split("\n").map(JSON.parse);
  expect(rows.filter((row) => row.cost_usd === null)).toMatchObject([
    { response_id: "msg_failed", outcome: "failed", error_code: "overloaded", input_tokens: null },
    { response_id: "msg_unpriced", user: "u1", input_tokens: 10 },
  ]);
  expect((await api("/export?format=csv&to=2021-01-01", { token })).body).toMatch(/^response_id,[^\n]+\n$/);
  expect((await api("/export?filter=nonsense", { token })).status).toBe(400);
});

test.each([
  "report --by team --by role --filter team=t1 --filter team=t2 --tz Asia/Tokyo",
  "advice --csv",
  "conversation c/1 --json",
  "simulate models --advisor-alone",
  "simulate cap --max-tokens 5",
  "statement",
  "export",
])("%s prints the same from a server, and opens no store", async (command) => {
  const [here, there] = await Promise.all([
    box.run(command.split(" ")),
    box.run([...command.split(" "), "--server", url], elsewhere),
  ]);
  expect(here.stdout + here.stderr).not.toBe("");
  expect(there).toEqual(here);
  expect(existsSync(elsewhere.ADVISOR_LEDGER_DATA)).toBe(false);
});

test("a check on a server exits by its budgets", async () => {
  expect(await box.run(["budget", "check", "--server", url], elsewhere)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("over budget"),
  });
  expect(existsSync(elsewhere.ADVISOR_LEDGER_DATA)).toBe(false);
});

test("a server that refuses, is something else or breaks off is a failure that says so", async () => {
  const other = await box.mock(() => ({ text: "<html>", headers: { "content-type": "text/html" } }));
  const cut = await box.mock((_, response) => {
    response.writeHead(200, { "content-type": "application/x-ndjson" }).write("{}\n", () => response.destroy());
  });
  for (const [server, bearer, said] of [
    [url, "", "ADVISOR_LEDGER_TOKEN"],
    [url, sender.token, "read scope"],
    [other.url, "", "does not look like Advisor Ledger"],
    [cut.url, "", "broke off"],
  ]) {
    const ended = await box.run(["export", "--server", server], { ...elsewhere, ADVISOR_LEDGER_TOKEN: bearer });
    expect(ended).toMatchObject({ status: 1, stderr: expect.stringContaining(said) });
  }
});

test("metrics need the read scope, and fold the cheapest teams into one series", async () => {
  expect([(await scrape()).status, (await scrape(sender.token)).status]).toEqual([401, 403]);
  const text = await (await scrape(token)).text();
  const series = [...text.matchAll(/^advisor_ledger_month_spend_usd\{.*team="(.*)"\} (\S+)$/gm)];
  expect(new Set(series.map(([, team]) => team)).size).toBe(32);
  expect(series.reduce((sum, [, , amount]) => sum + Number(amount), 0)).toBeCloseTo(MONTH_USD, 9);
  expect(text).toContain("\nadvisor_ledger_month_unpriced_responses 1\n");
  expect(text).not.toContain("unheard-of");
  expect(text).toMatch(/^advisor_ledger_http_responses_total\{status="4xx"\} [1-9]/m);
});

const prometheus = which.sync("prometheus", { nothrow: true });

test.skipIf(!prometheus)("a real Prometheus scrapes them with the documented settings", async () => {
  const settings = /```yaml\n([^`]+)```/
    .exec(readFileSync("docs/server.md", "utf8"))[1]
    .replace("1m", "2s")
    .replace(/\/etc\/\S+/, box.write("token", token))
    .replace("127.0.0.1:3000", new URL(url).host);
  // Prometheus does not say which port it got, so it is given a free one.
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");
  const child = spawn(
    prometheus,
    [
      `--config.file=${box.write("prometheus.yml", settings)}`,
      `--storage.tsdb.path=${join(box.folder, "series")}`,
      `--web.listen-address=${address}`,
    ],
    { stdio: "ignore" },
  );
  onTestFinished(() => child.kill() && once(child, "close").then(() => {}));
  async function query(expression) {
    const { data } = await (
      await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query: expression })}`)
    ).json();
    return Number(data.result[0]?.value[1]);
  }
  await expect.poll(() => query("up"), { timeout: 50_000, interval: 500 }).toBe(1);
  expect(await query("sum(advisor_ledger_month_spend_usd)")).toBeCloseTo(MONTH_USD, 9);
  expect(await query(`sum(advisor_ledger_month_spend_usd{team=${JSON.stringify(ODD_TEAM)}})`)).toBeCloseTo(5.031, 9);
  expect(await query("process_resident_memory_bytes")).toBeGreaterThan(0);
});
