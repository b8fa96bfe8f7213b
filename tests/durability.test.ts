import { appendFileSync, copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { openTestLedger } from "./support/ledger";
import { advised, jsonLines, record, times } from "./support/logs";
import { eventually, sandbox } from "./support/sandbox";

const responses = (from, count) =>
  jsonLines(times(count, (id) => record(advised(from + id), id, { conversation_id: `c${id % 50}` })));
const wholeResponses = (count) => ({ responses: count, advisor_calls: count, cost_usd: String((count * 81) / 1000) });

function storedCount(data) {
  if (!existsSync(join(data, "ledger.db-wal"))) return 0;
  const sqlite = new Database(join(data, "ledger.db"), { readonly: true });
  try {
    return sqlite.pragma("user_version", { simple: true })
      ? sqlite.prepare("select count(*) from records").pluck().get()
      : 0;
  } finally {
    sqlite.close();
  }
}

test("kill -9 leaves whole responses, shows as interrupted, and importing again completes it", async () => {
  const box = sandbox();
  const log = responses(0, 30_000);
  let stored = 0;
  for (const delay of [0, 35, 110]) {
    // Standard input stays open, so the import cannot end before the kill.
    const { child, ended } = box.start(["import", "-"]);
    child.stdin.on("error", () => {}).write(delay === 110 ? log : log.slice(0, log.length / (delay ? 2 : 4)));
    await eventually(() => storedCount(box.data)).toBeGreaterThan(stored);
    await sleep(delay);
    child.kill("SIGKILL");
    await ended;
    const { total } = await box.json("report");
    stored = total.responses;
    expect(total).toMatchObject(wholeResponses(stored));
  }
  expect((await box.json("imports", "list")).imports.map((row) => row.status)).toEqual(Array(3).fill("interrupted"));
  expect(await box.json("import", box.write("log", log))).toMatchObject({
    responses_new: 30_000 - stored,
    responses_known: stored,
  });
  expect((await box.json("report")).total).toMatchObject(wholeResponses(30_000));
});

test.each(["application/json", "multipart/form-data; boundary=b"])(
  "a dropped upload of %s shows as interrupted, and the server goes on",
  async (type) => {
    const box = sandbox();
    const { url, api } = await box.serve();
    const log = responses(0, 6000);
    const upload = request(`${url}/api/v1/imports`, { method: "POST", headers: { "content-type": type } }).on(
      "error",
      () => {},
    );
    upload.write(`--b\r\nContent-Disposition: form-data; name="file"; filename="log"\r\n\r\n${log.slice(0, -100)}`);
    await eventually(async () => (await api("/spend")).body.total.responses).toBeGreaterThan(0);
    upload.destroy();
    await eventually(async () => (await api("/imports")).body.imports[0]).toMatchObject({
      status: "interrupted",
      error: expect.stringContaining("broke off"),
    });
    await api("/imports", { body: log });
    expect((await api("/spend")).body.total).toMatchObject(wholeResponses(6000));
  },
);

test("imports from several processes beside a server count each response once", async () => {
  const box = sandbox();
  const files = times(4, (index) => box.write(`log${index}`, responses(index * 3000, 6000)));
  const [server, ...imports] = await Promise.all([
    box
      .serve()
      .then(async ({ api }) => ({ api, summary: (await api("/imports", { body: responses(0, 15_000) })).body })),
    ...files.map((file) => box.json("import", file)),
  ]);
  expect([server.summary, ...imports].reduce((sum, summary) => sum + summary.responses_new, 0)).toBe(15_000);
  expect((await server.api("/spend")).body.total).toMatchObject(wholeResponses(15_000));
});

test("a disk that fills is named as the cause, loses nothing, and takes the import once there is room", async () => {
  const box = sandbox();
  await box.run(["import", box.write("first", responses(0, 100))]);
  // Large enough to be read in other threads, across which the error must pass.
  const log = responses(0, 25_000);
  box.write("log", log);
  box.limits.fileBlocks = "1000";
  expect(await box.run(["import", "log"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("The disk is full"),
  });
  const { api } = await box.serve();
  expect(await api("/imports", { body: log })).toMatchObject({ status: 507, body: { error: { code: "disk_full" } } });
  expect((await api("/spend")).body.total).toMatchObject(wholeResponses(100));
  box.limits.fileBlocks = "unlimited";
  await box.run(["import", "log"]);
  expect((await api("/spend")).body.total).toMatchObject(wholeResponses(25_000));
});

test("--watch follows a folder, and stops cleanly", async () => {
  const box = sandbox();
  const file = box.write("logs/a", responses(0, 1));
  const watch = box.start(["import", "logs", "--watch"]);
  await eventually(() => watch.output.stderr).toContain("1 new response");
  appendFileSync(file, responses(1, 1));
  box.write("logs/new/b", responses(2, 1));
  await eventually(() => watch.output.stderr).toContain("3 new responses");
  watch.child.kill("SIGTERM");
  expect((await watch.ended).status).toBe(0);
  expect((await box.json("imports", "list")).imports).toMatchObject([{ status: "done", responses_new: 3 }]);
});

test("a backup made while serving restores, and never overwrites", async () => {
  const [box, restored] = [sandbox(), sandbox()];
  const server = await box.serve();
  await server.api("/imports", { body: responses(0, 10) });
  const { file } = await box.json("backup", "copy.db");
  expect((await box.run(["backup", "copy.db"])).status).toBe(1);
  mkdirSync(restored.data);
  copyFileSync(file, join(restored.data, "ledger.db"));
  expect((await restored.json("report")).total).toMatchObject(wholeResponses(10));
  server.child.kill("SIGTERM");
  expect((await server.ended).status).toBe(0);
});

test("a store from a newer version is refused untouched", async () => {
  const box = sandbox();
  await box.run(["import", box.write("log", responses(0, 1))]);
  const path = join(box.data, "ledger.db");
  new Database(path).exec("pragma user_version = 999").close();
  const before = readFileSync(path);
  for (const args of [["report"], ["import", "log"], ["serve", "--port", "0"]])
    expect(await box.run(args)).toMatchObject({ status: 1, stderr: expect.stringContaining("newer") });
  expect(readFileSync(path).equals(before)).toBe(true);
});

test("a store of format 1 opens whole", async () => {
  const box = sandbox();
  const ledger = await openTestLedger(box.write("ledger.db", readFileSync("tests/fixtures/format-1.db")));
  const { total, rows } = await ledger.ask("spend", { by: "tag:team" });
  expect(total).toMatchObject({ cost_usd: "0.2187", responses: 4, truncated_calls: 1, failed_calls: 1 });
  expect(rows.map((row) => row["tag:team"])).toEqual(["search", "given"]);
  expect((await ledger.ask("budgets")).budgets).toMatchObject([{ name: "search", monthly_usd: "100" }]);
  expect((await ledger.act("showTokens")).tokens).toMatchObject([{ name: "fixture", scope: "read" }]);
  expect((await ledger.ask("bill")).total.billed_usd).toBe("1.5");
  await ledger.act("deleteImport", { id: 2 });
  expect(await ledger.total()).toMatchObject({ cost_usd: "0.1458", responses: 2 });
});
