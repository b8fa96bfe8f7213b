import { join } from "node:path";
import Database from "better-sqlite3";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dayAt } from "@/lib/calendar";
import { exportChunks } from "@/lib/reports/export";
import { statementNotes, statementTotal } from "@/lib/reports/statement-notes";
import { parseUsd, sumMoney } from "@/lib/usage/pricing/money";
import { clickHouse } from "./support/clickhouse";
import { ledgerWith, openTestLedger } from "./support/ledger";
import { advised, counts, message, record, times, transcriptLine } from "./support/logs";
import { TODAY } from "./support/processes";
import { runsOf } from "./support/properties";
import { pretendItIs, sandbox } from "./support/sandbox";
import { chatSpan, tracesExport } from "./support/telemetry";

const DAY = 24 * 60;
const costsBy = async (ledger, by, options = {}) =>
  Object.fromEntries((await ledger.ask("spend", { by, ...options })).rows.map((row) => [row[by], row.cost_usd]));
const sumOfField = (rows, field) => sumMoney(rows, (row) => parseUsd(row[field] ?? "0"));

const maybe = (...values) => fc.constantFrom(undefined, ...values);
const responses = fc.array(
  fc.record({
    minutes: fc.option(fc.integer({ min: 0, max: 20 * DAY })),
    user: maybe("u1", "u2"),
    env: maybe("prod", "it's"),
    team: maybe(undefined, undefined, "red", "logged"),
  }),
  { minLength: 1, maxLength: 12 },
);
const rules = fc.uniqueArray(
  fc.record({
    filter: fc.constantFrom("user=u1", "user=u2", "tag:env=prod", "tag:env=it's"),
    from: maybe("2026-11-03", "2026-11-10", "2026-11-11"),
    team: fc.constantFrom("red", "blue", "green"),
  }),
  { maxLength: 6, selector: ({ filter, from }) => `${filter} ${from}` },
);

/** The documented definition, worked out on days and with none of the product's code for rules. */
function expectedTeam({ minutes, user, env, team }, given, tz) {
  const day = minutes === null ? "" : dayAt(Date.parse(record({}, minutes).timestamp), tz);
  const strength = ({ from = "", filter }) => `${from.padEnd(10)}${filter.startsWith("user") ? 1 : 0}`;
  const matching = given.filter(
    ({ filter, from = "" }) => [`user=${user}`, `tag:env=${env}`].includes(filter) && from <= day,
  );
  return team ?? matching.sort((a, b) => (strength(a) < strength(b) ? 1 : -1))[0]?.team ?? null;
}

test("sums, filters, rankings, lists and scans all give each response the team that the rules define", async () => {
  const zones = fc.constantFrom("UTC", "Asia/Kathmandu", "America/Los_Angeles");
  const property = fc.asyncProperty(responses, rules, zones, async (logged, given, tz) => {
    const ledger = await openTestLedger();
    for (const [id, { minutes, user, env, team }] of logged.entries()) {
      const line = record(advised(id), minutes, {
        tags: { env, team },
        ...(minutes === null && { timestamp: undefined }),
      });
      await ledger.add([line], { defaults: user && { user } });
    }
    for (const rule of given) await ledger.act("assignTeam", rule);
    const teams = logged.map((one) => expectedTeam(one, given, tz));
    const idsOf = (team) => teams.flatMap((own, id) => (own === team ? `msg_${id}` : [])).sort();
    const expected = Object.fromEntries(teams.map((team) => [team, idsOf(team).length]));
    const callsIn = (rows, field) => Object.fromEntries(rows.map((row) => [row[field], row.advisor_calls]));

    expect(callsIn((await ledger.ask("spend", { by: "team", tz })).rows, "team")).toEqual(expected);
    expect(callsIn((await ledger.ask("ranking", { dimension: "team", tz })).rows, "value")).toEqual(expected);
    const explored = (await ledger.ask("explore", { by: "team", tz, sort: "per_conversation" })).rows;
    expect(Object.fromEntries(explored.map((row) => [row.team, row.conversations]))).toEqual(expected);
    // A sum by conversation reads the rows, and not the summary.
    const { rows } = await ledger.ask("spend", { by: "team,conversation", tz });
    let exported = "";
    for await (const chunk of exportChunks(ledger.ledger, { tz, filter: "role=advisor" })) exported += chunk;
    const lines = exported.trimEnd().split("\n").map(JSON.parse);
    for (const team of [null, "red", "blue", "logged"]) {
      const options = { tz, filter: `team=${team ?? ""}` };
      const found = [
        rows.filter((row) => row.team === team).map((row) => row.conversation),
        lines.filter((line) => line.team === team).map((line) => line.response_id),
        (await ledger.ask("advice", options)).calls.map((call) => call.response_id),
        (await ledger.ask("conversations", options)).conversations.map((one) => one.conversation),
      ];
      for (const ids of found) expect(ids.sort()).toEqual(idsOf(team));
      expect((await ledger.total(options)).responses).toBe(idsOf(team).length);
      expect((await ledger.ask("uses", options)).calls).toBe(idsOf(team).length);
    }
    ledger.close();
  });
  await fc.assert(property, { numRuns: runsOf(25) });
});

test("a change of rules reaches a replay that was kept, and a budget", async () => {
  pretendItIs(TODAY);
  const ledger = await openTestLedger();
  await ledger.add([{ ...record(advised(1)), timestamp: new Date().toISOString() }], { defaults: { user: "u1" } });
  await ledger.act("setBudget", { name: "search", monthly_usd: 1, filter: "team=search" });
  const figures = async () => [
    (await ledger.ask("uses", { filter: "team=search" })).calls,
    (await ledger.ask("budgets")).budgets[0].spent_usd,
  ];
  expect(await figures()).toEqual([0, "0"]);
  const revision = await ledger.usage.revision();
  await ledger.act("assignTeam", { team: "search", filter: "user=u1" });
  expect(await ledger.usage.revision()).not.toBe(revision);
  expect(await figures()).toEqual([1, "0.081"]);
  await ledger.act("unassignTeam", { filter: "user=u1" });
  expect(await figures()).toEqual([0, "0"]);
});

test("a workload follows the rules, within one conversation too, and its filter selects it", async () => {
  const ledger = await openTestLedger();
  const log = [0, 1, 2 * DAY].map((minutes, id) => record(advised(id), minutes, { conversation_id: "c1" }));
  await ledger.add(log, { defaults: { user: "u1" } });
  await ledger.act("assignTeam", { team: "search", filter: "user=u1" });
  await ledger.act("assignTeam", { team: "ads", filter: "user=u1", from: "2026-11-03" });
  const { by_team } = await ledger.ask("caching");
  expect(Object.fromEntries(by_team.map(({ team, calls }) => [team, calls]))).toEqual({ search: 2, ads: 1 });
  for (const { filter, calls } of by_team) expect((await ledger.total({ filter })).advisor_calls).toBe(calls);
  expect((await ledger.ask("conversation", { id: "c1" })).team).toBe("search");
});

test.skipIf(clickHouse)("sums by team are answered from SQLite's summary", async () => {
  const path = join(sandbox().data, "ledger.db");
  const ledger = await openTestLedger(path);
  await ledger.add([record(message(1)), record(message(2), 2 * DAY)], { defaults: { user: "u1" } });
  await ledger.act("assignTeam", { team: "ads", filter: "user=u1", from: "2026-11-03" });
  new Database(path).exec("delete from usage_rows").close();
  expect(await costsBy(ledger, "team")).toEqual({ ads: "0.003", null: "0.003" });
  expect(await costsBy(ledger, "team", { filter: "team=ads" })).toEqual({ ads: "0.003" });
  ledger.close();
});

test("rules on a tag with too many values for the summary still apply, up to the limit", async () => {
  const ledger = await ledgerWith(times(500, (id) => record(message(id), id, { tags: { customer: `c${id}` } })));
  await ledger.act("assignTeam", { team: "big", filter: times(50_000, (id) => `tag:customer=c${id + 400}`) });
  expect(await costsBy(ledger, "team")).toEqual({ big: "0.3", null: "1.2" });
  expect(await costsBy(ledger, "team", { filter: "team=big" })).toEqual({ big: "0.3" });
  await expect(ledger.act("assignTeam", { team: "big", filter: "user=u1" })).rejects.toThrow(/at most 50,?000/);
});

test("what is unassigned is listed once, and each line's filter gives its cost", async () => {
  const ledger = await openTestLedger();
  await ledger.add([transcriptLine(message(1))], { defaults: { user: "u1" } });
  await ledger.add([
    transcriptLine(message(2), 0, { sessionId: "s2" }),
    record(message(3), 0, { tags: { env: "prod" } }),
    record(message(4), 0, { tags: { team: "ads", env: "prod" } }),
    record(message(5)),
  ]);
  const { message: said } = await ledger.act("assignTeam", { team: "search", filter: "user=U1" });
  expect(said).toContain("No logged response has user=U1");
  const { unassigned, unassigned_usd, rules: listed, teams } = await ledger.ask("teams");
  expect(unassigned.map(({ dimension, value }) => `${dimension}=${value}`)).toEqual([
    "user=u1",
    "project=shop",
    "tag:env=prod",
  ]);
  for (const { filter, cost_usd } of unassigned)
    expect([cost_usd, (await ledger.total({ filter })).cost_usd]).toEqual(["0.003", "0.003"]);
  expect([unassigned_usd, listed[0].matches, teams]).toEqual(["0.012", false, ["ads", "search"]]);

  await ledger.act("assignTeam", { team: "web", filter: "project=shop" });
  await ledger.act("assignTeam", { team: "search", filter: "user=u1" });
  expect(await costsBy(ledger, "team")).toEqual({ search: "0.003", web: "0.003", ads: "0.003", null: "0.006" });
});

test.each([[[]], ["role=advisor"], ["tag:team=a"], ["team=a"], ["user="], [["user=a", "project=b"]]])(
  "a rule for %j is refused",
  async (filter) => {
    const ledger = await openTestLedger();
    expect(() => ledger.act("assignTeam", { team: "search", filter })).toThrow("filter: ");
  },
);

test("a statement adds up to the cent, down and across", async () => {
  const tokens = fc.array(fc.tuple(fc.nat(9000), fc.nat(9000)), { minLength: 1, maxLength: 9 });
  const property = fc.asyncProperty(tokens, async (sizes) => {
    const ledger = await ledgerWith(
      sizes.map(([pass, prompt], id) =>
        record(advised(id, { pass: counts(pass, 1), prompt: counts(prompt), output: 1 }), 0, {
          tags: id ? { team: `t${id}` } : {},
        }),
      ),
    );
    const { lines, amount_usd, total } = await ledger.ask("statement", { month: "2026-11" });
    const isWithin = (a, b, most) =>
      parseUsd(a) - parseUsd(b) <= parseUsd(most) && parseUsd(b) - parseUsd(a) <= parseUsd(most);
    expect(sumOfField(lines, "amount_usd")).toBe(parseUsd(amount_usd));
    expect(isWithin(amount_usd, (await ledger.total()).cost_usd, "0.005")).toBe(true);
    expect(sumOfField(lines, "exact_usd")).toBe(parseUsd(total.cost_usd));
    for (const line of lines) {
      expect(line.amount_usd).toMatch(/^\d+\.\d\d$/);
      expect(isWithin(line.amount_usd, line.exact_usd, "0.009999")).toBe(true);
      expect(parseUsd(line.executor_usd) + parseUsd(line.advisor_usd) + parseUsd(line.other_usd)).toBe(
        parseUsd(line.amount_usd),
      );
    }
    ledger.close();
  });
  await fc.assert(property, { numRuns: runsOf(40) });
});

test("a statement says what it cannot know, and always has an unassigned line", async () => {
  const ledger = await ledgerWith([
    record(advised(1), 0, { tags: { team: "ads" } }),
    record(message(2, counts(10, 5), { model: "claude-unheard-of" }), 0, { tags: { team: "lab" } }),
    { response: message(3), tags: { team: "ads" } },
  ]);
  const statement = await ledger.ask("statement");
  expect(statement).toMatchObject({ from: "2026-11-01", to: "2026-11-30", amount_usd: "0.08" });
  expect(statement.lines).toMatchObject([
    { team: "ads", amount_usd: "0.08", undated_usd: "0.003" },
    { team: "lab", amount_usd: null, unpriced_tokens: 15 },
    { line: "unassigned", amount_usd: "0.00" },
  ]);
  expect(statementNotes(statement).join()).toMatch(/1 unpriced response.*1 undated response: \$0.003 is in no period/);
  expect(statementTotal(await ledger.ask("statement", { filter: "team=lab" }))).toBeNull();
});

test("the person is the log's, else the import's, else the token's", async () => {
  const box = sandbox();
  const { token } = await box.json("token", "create", "laptop", "--scope", "ingest", "--user", "owner");
  const { url, api } = await box.serve();
  const send = (id, ...flags) =>
    box.run(["import", box.write(`${id}.jsonl`, [record(message(id))]), "--server", url, ...flags], {
      ADVISOR_LEDGER_TOKEN: token,
    });
  await send(1);
  await send(2, "--user", "given");
  await send(2);
  await api("/imports?user=uploaded", {
    token,
    body: [record(message(3), 0, { user: "a prompt" }), record(message(4), 0, { user_id: "logged" })],
  });
  const span = JSON.stringify(tracesExport([chatSpan(message(5))]));
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  await fetch(`${url}/api/otlp/v1/traces`, { method: "POST", body: span, headers });
  expect((await box.json("response", "msg_5")).user).toBe("owner");
  await box.run(["imports", "remove", String((await box.json("imports", "list")).imports[0].id), "--yes"]);
  await box.run(["team", "assign", "=search", "--filter", "user=owner"]);
  const { rows } = await box.json("report", "--by", "conversation,user");
  expect(Object.fromEntries(rows.map((row) => [row.conversation, row.user]))).toEqual({
    msg_1: "owner",
    msg_2: "given",
    msg_3: "uploaded",
    msg_4: "logged",
  });
  const lines = parse((await box.run(["statement", "--month", "2026-11", "--csv"])).stdout, { columns: true });
  expect(lines).toMatchObject([
    { team: "'=search", amount_usd: "0.00", exact_usd: "0.003" },
    { line: "unassigned", amount_usd: "0.01" },
  ]);
});
