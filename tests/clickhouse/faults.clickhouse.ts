// ClickHouse hangs, refuses or is shared, and the data folder is lost or copied.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { ImportRun } from "@/lib/ingest/import-run";
import { clickHouse } from "../support/clickhouse";
import { advised, record, times } from "../support/logs";
import { sandbox } from "../support/sandbox";
import { onClickHouse, relay } from "./support";

const turns = (first, count) =>
  times(count, (id) => record(advised(first + id), id, { conversation_id: `c${first + id}` }));

/** Passes every request on to ClickHouse, unless `door.answer` has an answer for it. */
async function behindDoor() {
  const door = { answer: (_query) => false, seen: [] };
  const between = await relay((request, response) => {
    const { searchParams } = new URL(request.url, "http://relay");
    door.seen.push(searchParams);
    return door.answer(searchParams.get("query") ?? "", response);
  });
  return { door, ledger: await onClickHouse(undefined, between.url) };
}

const refuse = (response, code, name) =>
  response.writeHead(500, { "x-clickhouse-exception-code": code }).end(`Code: ${code}. DB::Exception: No. (${name})`);

test("a ClickHouse that hangs is an outage, and a wrong password is none", async () => {
  const { door, ledger } = await behindDoor();
  door.answer = () => true;
  await expect(ledger.total()).rejects.toMatchObject({ cause: { ledgerCode: "unavailable" } });
  door.answer = (_, response) => refuse(response, 516, "AUTHENTICATION_FAILED");
  await expect(ledger.total()).rejects.toMatchObject({ cause: { ledgerCode: "store_refused" } });
});

test("an insert that is refused for good holds up no read", async () => {
  const { door, ledger } = await behindDoor();
  await ledger.add(turns(0, 2));
  door.answer = (query, response) =>
    query.startsWith("insert into advisor_calls") && refuse(response, 497, "ACCESS_DENIED");
  await expect(ledger.add(turns(2, 1))).rejects.toMatchObject({ cause: { ledgerCode: "store_refused" } });
  expect((await ledger.total()).responses).toBeGreaterThanOrEqual(2);
  door.answer = () => false;
  await ledger.add(turns(2, 1));
  expect(await ledger.total()).toMatchObject({ responses: 3, advisor_calls: 3 });
});

test("every request asks for the last write and for progress", async () => {
  const { door, ledger } = await behindDoor();
  await ledger.add(turns(0, 2), { defaults: { user: "leaver" } });
  await ledger.act("forget", { label: "user=leaver" });
  for (const setting of ["select_sequential_consistency", "send_progress_in_http_headers"])
    expect([setting, new Set(door.seen.map((params) => params.get(setting)))]).toEqual([setting, new Set(["1"])]);
});

test("of two copies of a data folder, the one that writes second is stopped", async () => {
  const { folder } = sandbox({ spawns: true });
  const first = await onClickHouse(join(folder, "first", "ledger.db"));
  await first.add(turns(0, 1));
  cpSync(join(folder, "first"), join(folder, "second"), { recursive: true });
  const second = await onClickHouse(join(folder, "second", "ledger.db"));
  await first.add(turns(1, 1));
  await expect(second.add(turns(2, 1))).rejects.toThrow("Another copy of this data folder");
  expect((await second.total()).responses).toBe(2);
});

test("a folder that is restored without the journal of its last write notices, and counts nothing twice", async () => {
  const { folder } = sandbox({ spawns: true });
  const between = await relay();
  const ledger = await onClickHouse(join(folder, "lost", "ledger.db"), between.url);
  await ledger.add(turns(0, 2));
  await ledger.backup(join(folder, "ledger.db"));
  const writer = await ledger.usage.beginImport({ name: "cut", via: "cli" });
  between.breakAfter("totals");
  const run = new ImportRun(writer);
  const lines = turns(2, 2).map((one) => Buffer.from(`${JSON.stringify(one)}\n`));
  await expect(run.complete(() => run.addStream("log", Readable.from(lines)))).rejects.toThrow();

  const restored = await onClickHouse(join(folder, "ledger.db"), clickHouse.url);
  await restored.add(turns(2, 2));
  expect(await restored.total()).toMatchObject({ responses: 4, cost_usd: "0.324" });
  expect((await restored.ask("advice")).calls).toHaveLength(4);
});
