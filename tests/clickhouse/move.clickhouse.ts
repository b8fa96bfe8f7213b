import { appendFileSync, copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { moveToClickHouse } from "@/db/move";
import { clickHouse, sql } from "../support/clickhouse";
import { advised, jsonLines, message, record, times } from "../support/logs";
import { stateOf } from "../support/properties";
import { sandbox } from "../support/sandbox";
import { addScores } from "../support/scores";
import { comparable, onClickHouse, onSqlite, relay } from "./support";

const ENV = { ADVISOR_LEDGER_CLICKHOUSE_URL: clickHouse.url.href };
const SQLITE = { ADVISOR_LEDGER_CLICKHOUSE_URL: "" };
const turns = (first, count) =>
  times(count, (id) => record(advised(first + id), id, { conversation_id: `talk-${id % 3}` }));

test("a moved store answers as before, and goes on as it would have", async () => {
  const box = sandbox({ spawns: true });
  const path = join(box.data, "ledger.db");
  const log = box.write("log.jsonl", turns(0, 6));
  const [moved, kept] = [await onSqlite(path), await onSqlite()];
  for (const ledger of [moved, kept]) {
    await ledger.addPaths([log], { tags: { team: "first" } });
    await ledger.add(turns(4, 4), { defaults: { tags: { team: "second" }, user: "leaver" } });
    await addScores(ledger, [{ conversation_id: "talk-1", score: 1 }]);
    await ledger.act("forget", { label: "user=leaver" });
  }
  moved.close();
  expect(await moveToClickHouse(path, clickHouse)).toBe(true);
  expect(readFileSync(path).includes("talk-1")).toBe(false);

  const ledgers = [await onClickHouse(path), kept];
  async function expectAlike(ask) {
    const [one, other] = [await ask(ledgers[0]), await ask(ledgers[1])];
    expect(comparable(one)).toEqual(comparable(other));
  }
  await expectAlike(stateOf);
  for (const [name, options] of [["imports"], ["success"], ["response", { id: "msg_4" }]])
    await expectAlike((ledger) => ledger.ask(name, options));
  appendFileSync(log, jsonLines(turns(20, 2)));
  await expectAlike((ledger) => ledger.addPaths([log], { user: "leaver" }));
  await expectAlike((ledger) => ledger.ask("spend", { by: "user" }));
  await expectAlike((ledger) => ledger.act("deleteImport", { id: 2 }));
  await expectAlike(stateOf);
});

test("a move that breaks off leaves SQLite whole, and goes on from where it was", async () => {
  const [box, between] = [sandbox({ spawns: true }), await relay()];
  await box.run(
    [
      "import",
      box.write(
        "log.jsonl",
        times(45_000, (id) => record(message(id), id / 100)),
      ),
    ],
    SQLITE,
  );
  const path = join(box.data, "ledger.db");
  const address = { url: new URL(between.url), cluster: undefined };
  const shares = [];
  await expect(
    moveToClickHouse(path, address, (share) => shares.push(share) && between.breakAfter("totals")),
  ).rejects.toThrow("cannot be reached");
  expect(JSON.parse((await box.run(["report", "--json"], SQLITE)).stdout).total.cost_usd).toBe("135");
  between.mend();
  await moveToClickHouse(path, address, (share) => shares.push(share));
  expect(shares).toHaveLength(2);
  expect(await (await onClickHouse(path)).total()).toMatchObject({ responses: 45_000, cost_usd: "135" });
});

test("a store that changes meanwhile, or arrives wrong, stays in SQLite", async () => {
  const path = join(sandbox({ spawns: true }).data, "ledger.db");
  const [ledger, between] = [await onSqlite(path), await relay()];
  await ledger.add(turns(0, 3));
  const address = { url: new URL(between.url), cluster: undefined };
  const changing = [];
  await expect(moveToClickHouse(path, address, () => changing.push(ledger.add(turns(3, 1))))).rejects.toThrow(
    "written to during the move",
  );
  await Promise.all(changing);

  await expect(moveToClickHouse(path, address, between.cut)).rejects.toThrow("cannot be reached");
  between.mend();
  const database = /advisor_ledger_[0-9a-f]{12}/.exec(
    readFileSync(path, "latin1") + readFileSync(`${path}-wal`, "latin1"),
  )[0];
  await sql(`alter table ${database}.totals update output = output + 1 where true settings mutations_sync = 1`);
  await expect(moveToClickHouse(path, address)).rejects.toThrow("differ on the tokens of each day");
  expect((await ledger.total()).responses).toBe(4);

  await moveToClickHouse(path, address);
  expect((await (await onClickHouse(path)).total()).cost_usd).toBe("0.324");
  await expect(ledger.add(turns(9, 1))).rejects.toThrow("keeps its usage in ClickHouse");
});

test("the command moves a format 1 store, and a folder never shows the store that it does not use", async () => {
  const box = sandbox({ spawns: true });
  mkdirSync(box.data);
  copyFileSync(join(import.meta.dirname, "..", "fixtures", "format-1.db"), join(box.data, "ledger.db"));
  const report = (env) => box.run(["report", "--by", "role,model,day", "--json"], env);
  const before = await report(SQLITE);
  expect(await report(ENV)).toMatchObject({ status: 1, stderr: expect.stringContaining("advisor-ledger move") });
  expect((await box.run(["move"], SQLITE)).stderr).toContain("Set ADVISOR_LEDGER_CLICKHOUSE_URL");
  expect((await box.run(["move"], ENV)).stdout).toContain("Both stores gave the same totals");
  expect((await box.run(["move"], ENV)).stdout).toContain("already");
  expect((await report(ENV)).stdout).toBe(before.stdout);
  expect(await report(SQLITE)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("Set ADVISOR_LEDGER_CLICKHOUSE_URL"),
  });
});

test("settings from before a move ended do not wipe the database that has been in use since", async () => {
  const [box, between] = [sandbox({ spawns: true }), await relay()];
  const [path, restored] = [join(box.data, "ledger.db"), join(box.folder, "restored.db")];
  const ledger = await onSqlite(path);
  await ledger.add(turns(0, 3));
  const address = { url: new URL(between.url), cluster: undefined };
  await expect(moveToClickHouse(path, address, between.cut)).rejects.toThrow("cannot be reached");
  between.mend();
  await ledger.backup(restored);
  await moveToClickHouse(path, address);
  const moved = await onClickHouse(path);
  await moved.add(turns(3, 2));

  const refusal = await moveToClickHouse(restored, address).catch((error) => error.message);
  expect((await moved.total()).responses).toBe(5);
  expect(refusal).toContain("has been in use");
});

test("a server that was left running on SQLite says that the usage has moved", async () => {
  const box = sandbox({ spawns: true });
  const path = join(box.data, "ledger.db");
  const ledger = await onSqlite(path);
  await ledger.add(turns(0, 3));
  const { api } = await box.serve([], SQLITE);
  expect((await api("/spend")).body.total.responses).toBe(3);
  await moveToClickHouse(path, clickHouse);
  expect((await api("/spend")).body.error?.message).toContain("keeps its usage in ClickHouse");
  await expect(ledger.usage.forget({ dimension: "user", value: "leaver", spared: [] })).rejects.toThrow(
    "keeps its usage in ClickHouse",
  );
  expect((await (await onClickHouse(path)).total()).responses).toBe(3);
});
