import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { FORMAT_1_LOGS, PRIVATE_NAME, RESUMED } from "./support/format-1-logs";
import { ledgerWith, openTestLedger } from "./support/ledger";
import { advised, counts, jsonLines, message, record, times } from "./support/logs";
import { stateOf } from "./support/properties";
import { eventually, sandbox } from "./support/sandbox";

const openFixture = (name, box = sandbox({ spawns: true })) =>
  openTestLedger(box.write("old/ledger.db", readFileSync(`tests/fixtures/${name}.db`)));

test("a store from a newer version is refused untouched", async () => {
  const box = sandbox({ spawns: true });
  await box.run(["import", box.write("log", [message("a")])]);
  const path = join(box.data, "ledger.db");
  new Database(path).exec("pragma user_version = 999").close();
  const before = readFileSync(path);
  for (const args of [["report"], ["import", "log"], ["serve", "--port", "0"]])
    expect(await box.run(args)).toMatchObject({ status: 1, stderr: expect.stringContaining("newer") });
  expect(readFileSync(path).equals(before)).toBe(true);
});

test("a store of format 1 opens whole", async () => {
  const ledger = await openFixture("format-1");
  const { total, rows } = await ledger.ask("spend", { by: "tag:team" });
  expect(total).toMatchObject({ cost_usd: "0.2187", responses: 4, truncated_calls: 1, failed_calls: 1 });
  expect(rows.map((row) => row["tag:team"])).toEqual(["search", "given"]);
  expect((await ledger.ask("budgets")).budgets).toMatchObject([{ name: "search", monthly_usd: "100" }]);
  expect((await ledger.act("showTokens")).tokens).toMatchObject([{ name: "fixture", scope: "read" }]);
  expect((await ledger.ask("bill")).total.billed_usd).toBe("1.5");
  await ledger.act("deleteImport", { id: 2 });
  expect(await ledger.total()).toMatchObject({ cost_usd: "0.1458", responses: 2 });
});

test("a store of format 1 with runs gives the answers that version 0.1.0 gave, and loses its paths", async () => {
  const box = sandbox({ spawns: true });
  expect(readFileSync("tests/fixtures/format-1-runs.db", "latin1")).toContain(PRIVATE_NAME);
  const ledger = await openFixture("format-1-runs", box);
  const then = JSON.parse(readFileSync("tests/fixtures/format-1-runs.json", "utf8"));
  expect((await ledger.ask("spend", { by: "role,model,day,conversation,tag:team" })).rows).toEqual(then.rows);
  expect((await ledger.ask("advice")).calls).toMatchObject(then.calls);
  expect((await ledger.ask("bill")).total.billed_usd).toBe("1.5");
  expect((await ledger.act("showTokens")).tokens).toHaveLength(1);
  expect((await ledger.ask("response", { id: "msg_t1" })).origins).toMatchObject([{ file: "tagged.jsonl", line: 1 }]);
  const folder = join(box.folder, "old");
  for (const name of readdirSync(folder))
    expect(readFileSync(join(folder, name), "latin1")).not.toContain(PRIVATE_NAME);
});

test("importing the logs of a format 1 store again corrects it and doubles nothing, until that import is removed", async () => {
  const [ledger, fresh] = [await openFixture("format-1-runs"), await openTestLedger()];
  await ledger.act("deletePrice", { model: "claude-opus-5" });
  const before = await stateOf(ledger);
  const imports = [];
  for (const [path, log] of Object.entries(FORMAT_1_LOGS)) {
    imports.push(await ledger.add(log));
    await fresh.add(log, path.endsWith("tagged.jsonl") ? { defaults: { tags: { team: "given" } } } : {});
  }
  expect(await stateOf(ledger)).toEqual(await stateOf(fresh));
  expect(Math.round((await ledger.total({ filter: "conversation=s5" })).cost_usd * 1e6)).toBe(RESUMED.cost.all);
  for (const { id } of imports) await ledger.act("deleteImport", { id });
  expect(await stateOf(ledger)).toEqual(before);
});

test("a newer reader's copy corrects an overcount, but a partial one loses nothing", async () => {
  const sent = (format, input, usage = {}) => [
    {
      advisor_ledger: format,
      reader: format,
      kind: "response",
      id: "msg_a",
      model: "claude-opus-5",
      usage: {
        final: true,
        ...usage,
        iterations: [{ type: "message", input, cache_read: 0, write_5m: 0, write_1h: 0, output: 0, searches: 0 }],
      },
    },
  ];
  const totalOf = async (...logs) => (await (await ledgerWith(...logs)).total()).cost_usd;
  expect(await totalOf(sent(2, 1000), sent(1, 9000))).toBe("0.005");
  expect(await totalOf(sent(1, 9000), sent(2, 1000, { final: undefined }))).toBe("0.045");
});

test("a store derives again by itself for a new version, says so, and survives a kill meanwhile", async () => {
  const box = sandbox({ spawns: true });
  const log = jsonLines(
    times(30_000, (id) =>
      record(id % 9 ? message(id, counts(id)) : advised(id), id, { conversation_id: `c${id % 700}` }),
    ),
  );
  await box.run(["import", box.write("log", log), "--tag", "team=a"]);
  const report = ["report", "--by", "role,day,tag:team", "--json"];
  const before = (await box.run(report)).stdout;
  new Database(join(box.data, "ledger.db"))
    .exec(
      "update settings set value = json_set(value, '$.deriveVersion', 0) where key = 'ledger_state'; update totals set input = 1",
    )
    .close();
  const killed = box.start(report);
  await eventually(() => killed.output.stderr).toContain("up to date for this version");
  killed.child.kill("SIGKILL");
  expect((await killed.ended).stdout).toBe("");
  expect((await box.run(report)).stdout).toBe(before);
});
