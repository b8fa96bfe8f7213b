import { appendFileSync, copyFileSync, existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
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
      ? sqlite.prepare("select count(*) from copies").pluck().get()
      : 0;
  } finally {
    sqlite.close();
  }
}

test("kill -9 leaves whole responses, shows as interrupted, and importing again completes it", async () => {
  const box = sandbox({ spawns: true });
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
    const box = sandbox({ spawns: true });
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
  const box = sandbox({ spawns: true });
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
  const box = sandbox({ spawns: true });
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
  const box = sandbox({ spawns: true });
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
  const [box, restored] = [sandbox({ spawns: true }), sandbox({ spawns: true })];
  const server = await box.serve();
  await server.api("/imports", { body: responses(0, 10) });
  const { file } = await box.json("backup", "copy.db");
  expect(await box.run(["backup", "copy.db"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("exists already"),
  });
  mkdirSync(restored.data);
  copyFileSync(file, join(restored.data, "ledger.db"));
  expect((await restored.json("report")).total).toMatchObject(wholeResponses(10));
  server.child.kill("SIGTERM");
  expect((await server.ended).status).toBe(0);
});

test.each([false, true])("--watch loses no line of a log that is rotated (to a server: %s)", async (isRemote) => {
  const box = sandbox({ spawns: true });
  const file = box.write("app.log", responses(0, 1));
  const watch = box.start(["import", "app.log", "--watch", ...(isRemote ? ["--server", (await box.serve()).url] : [])]);
  await eventually(() => watch.output.stderr).toContain("1 new response");
  appendFileSync(file, responses(1, 5));
  renameSync(file, `${file}.1`);
  appendFileSync(`${file}.1`, responses(6, 1));
  box.write("app.log", responses(7, 2));
  await eventually(() => watch.output.stderr).toContain("9 new responses");
  appendFileSync(file, responses(9, 1));
  watch.child.kill("SIGTERM");
  expect((await watch.ended).status).toBe(0);
  expect((await box.json("report")).total).toMatchObject(wholeResponses(10));
});

test("an import says that it waits for another writer, and goes on when that is done", async () => {
  const box = sandbox({ spawns: true });
  await box.run(["import", box.write("first", responses(0, 1))]);
  const other = new Database(join(box.data, "ledger.db")).exec("begin immediate");
  const waiting = box.start(["import", box.write("second", responses(1, 1))]);
  await eventually(() => waiting.output.stderr).toContain("Waiting for another process");
  other.exec("rollback").close();
  expect(await waiting.ended).toMatchObject({ status: 0, stdout: expect.stringContaining("1 new response") });
});

test("a data folder that cannot be written is named, with a remedy", async () => {
  const box = sandbox({ spawns: true });
  // Not even root can make a folder inside a file.
  const folder = join(box.write("file", ""), "data");
  const { status, stderr } = await box.run(["report"], { ADVISOR_LEDGER_DATA: folder });
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(new RegExp(`${folder} cannot be written.*ADVISOR_LEDGER_DATA`)),
  ]);
});

test("a forget that the disk has no room for says so, reports go on, and it finishes once there is room", async () => {
  const box = sandbox({ spawns: true });
  await box.run(["import", box.write("log", responses(0, 8000)), "--user", "leaver7x"]);
  await box.run(["team", "assign", "search", "--filter", "user=leaver7x"]);
  box.limits.fileBlocks = 400;
  const forgetting = ["forget", "user=leaver7x", "--yes"];
  expect(await box.run(forgetting)).toMatchObject({ status: 1, stderr: expect.stringContaining("could not finish") });
  const teamTotal = async () => (await box.json("report", "--filter", "team=search")).total;
  expect(await teamTotal()).toMatchObject(wholeResponses(8000));
  box.limits.fileBlocks = "unlimited";
  expect((await box.run(forgetting)).status).toBe(0);
  expect(await teamTotal()).toMatchObject(wholeResponses(8000));
  expect(readFileSync(join(box.data, "ledger.db")).includes("leaver7x")).toBe(false);
});
