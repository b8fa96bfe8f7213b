import fc from "fast-check";
import { expect, test } from "vitest";
import { dayAt } from "@/lib/calendar";
import { selectionOf } from "@/lib/query/selection";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";
import { priceRow } from "@/lib/usage/pricing/price-book";
import { clickHouse } from "./support/clickhouse";
import { ledgerWith, openTestLedger } from "./support/ledger";
import {
  advised,
  counts,
  jsonLines,
  message,
  record,
  requestWith,
  SECRET,
  sse,
  streamEvents,
  transcriptLine,
} from "./support/logs";
import { holds, stateOf } from "./support/properties";

const tokens = fc.integer({ min: 0, max: 90_000 });
const ZONES = fc.constantFrom("UTC", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Chatham");

/** Few ids, so that copies of one response meet, and disagree. The times cross a change of clocks. */
const facts = fc.record({
  id: fc.integer({ min: 0, max: 12 }),
  minutes: fc.integer({ min: -4000, max: 4000 }),
  prompt: tokens,
  output: tokens,
  team: fc.constantFrom("a", "b", undefined),
  conversation: fc.constantFrom("c1", "c2", "c3", undefined),
  stop: fc.constantFrom("end_turn", "max_tokens"),
  form: fc.constantFrom("record", "record", "transcript", "subagent", "opening", "bare", "failed"),
});

function logged({ id, minutes, prompt, output, team, conversation, stop, form }) {
  const response = advised(id, { prompt: counts(prompt), output, stop, error: form === "failed" ? "overloaded" : "" });
  if (form === "bare") return response;
  if (form === "opening")
    return transcriptLine(
      { ...response, content: response.content.slice(0, 1), stop_reason: null, usage: counts(prompt, 1) },
      minutes,
    );
  if (form === "transcript" || form === "subagent")
    return transcriptLine(response, minutes, { agentId: form === "subagent" ? "x" : undefined });
  return record(response, minutes, {
    conversation_id: conversation,
    tags: { team },
    request: requestWith({ max_tokens: 2048 }),
  });
}

const logs = fc.array(facts.map(logged), { minLength: 1, maxLength: 25, size: "max" });
const distinct = fc
  .array(facts, { minLength: 1, maxLength: 30, size: "max" })
  .map((all) => all.map((one, id) => ({ ...one, id, form: "record" })));

const responsesIn = (log) => new Set(log.map((line) => (line.response ?? line.message ?? line).id)).size;

test("totals do not depend on order, repetition, files or chunks", () => {
  const reshuffled = logs.chain((log) =>
    fc.tuple(fc.constant(log), fc.shuffledSubarray([...log, ...log], { minLength: 2 * log.length })),
  );
  return holds(
    60,
    reshuffled,
    fc.integer({ min: 1, max: 9 }),
    fc.integer({ min: 1, max: 900 }),
    async ([log, shuffled], perFile, chunkSize) => {
      const other = await openTestLedger();
      for (let start = 0; start < shuffled.length; start += perFile)
        await other.add(shuffled.slice(start, start + perFile), { chunkSize });
      const state = await stateOf(other);
      expect(state.spend.total.responses).toBe(responsesIn(log));
      expect(state).toEqual(await stateOf(await ledgerWith(log)));
    },
  );
});

test("removing an import is as if it had never happened", () =>
  holds(50, logs, logs, logs, async (before, mistake, after) => {
    const ledger = await ledgerWith(before);
    const { id } = await ledger.add(mistake, {
      defaults: { tags: { extra: "wrong" }, time: Date.UTC(2026, 0, 1), conversation: "wrong" },
    });
    await ledger.add(after);
    await stateOf(ledger);
    await ledger.act("deleteImport", { id });
    const state = await stateOf(ledger);
    expect(state.spend.total.responses).toBe(responsesIn([...before, ...after]));
    expect(state).toEqual(await stateOf(await ledgerWith(before, after)));
  }));

test("SQL sums equal a plain sum, in any zone and under a filter", () =>
  holds(60, distinct, ZONES, async (all, tz) => {
    const byDay = {};
    for (const { minutes, prompt, output } of all.filter(({ team }) => team === "a")) {
      const day = new Date(Date.UTC(2026, 10, 2, 10, minutes)).toLocaleDateString("sv", { timeZone: tz });
      byDay[day] = (byDay[day] ?? 0) + 6000 + 5 * prompt + 25 * output;
    }
    const { rows } = await (await ledgerWith(all.map(logged))).ask("spend", { by: "day", tz, filter: "tag:team=a" });
    expect(Object.fromEntries(rows.map((row) => [row.day, parseUsd(row.cost_usd)]))).toEqual(
      Object.fromEntries(Object.entries(byDay).map(([day, micro]) => [day, parseUsd(`${micro}e-6`)])),
    );
  }));

test("a chart's steps equal the report by day, with and without a filter", () =>
  holds(
    40,
    logs,
    ZONES,
    fc.constantFrom([], ["tag:team=a"], ["role=advisor"], ["conversation=c1"]),
    async (log, tz, filter) => {
      const ledger = await ledgerWith(log);
      const costs = (rows) =>
        rows.filter((row) => row.day && Number(row.cost_usd)).map((row) => [row.day, row.cost_usd]);
      expect(costs((await ledger.ask("overview", { tz, filter })).series)).toEqual(
        costs((await ledger.ask("spend", { by: "day", tz, filter })).rows),
      );
    },
  ));

test("sums and the order of conversations equal those of the rows, after merges, removals and price changes", () =>
  holds(30, logs, logs, logs, ZONES, async (first, second, third, tz) => {
    const ledger = await ledgerWith(first, second, third);
    await ledger.act("setPrice", {
      model: "claude-opus-5",
      from: "2026-11-02",
      input: "7",
      cache_read: "1",
      output: "31",
    });
    await ledger.act("deleteImport", { id: 2 });
    const opened = await ledger.ledger();
    const byDay = {};
    for await (const { records } of ledger.usage.scan(await selectionOf(opened, { tz, filter: [] }))) {
      for (const row of records.flatMap(({ rows }) => rows).filter(({ kind }) => !kind.tokenless)) {
        const key = `${row.time && dayAt(row.time, tz)} ${row.labels.tags?.team ?? null}`;
        byDay[key] = (byDay[key] ?? 0n) + priceRow(row, opened.book).cost;
      }
    }
    const { rows } = await ledger.ask("spend", { by: "day,tag:team", tz });
    expect(Object.fromEntries(rows.map((row) => [`${row.day} ${row["tag:team"]}`, parseUsd(row.cost_usd)]))).toEqual(
      byDay,
    );
    const costs = (await ledger.ask("conversations")).conversations.map((row) => Number(row.cost_usd));
    expect(costs).toEqual(costs.toSorted((a, b) => b - a));
  }));

test("joined pages equal the whole list", () =>
  holds(
    25,
    distinct,
    fc.integer({ min: 1, max: 7 }),
    fc.constantFrom("cost", "advisor_share", "calls", "flags"),
    async (all, limit, sort) => {
      const ledger = await ledgerWith(all.map((one) => logged({ ...one, minutes: one.minutes % 3 })));
      for (const [report, table, order] of [
        ["advice", "calls", {}],
        ["conversations", "conversations", { sort }],
      ]) {
        const joined = [];
        for (let page = { next_cursor: undefined }; page.next_cursor !== null; joined.push(...page[table]))
          page = await ledger.ask(report, { limit, ...order, cursor: page.next_cursor });
        expect(joined).toEqual((await ledger.ask(report, order))[table]);
      }
    },
  ));

test("the parts of a comparison add up to the change in advisor spend", () =>
  holds(80, distinct, fc.boolean(), async (all, byTeam) => {
    const ledger = await ledgerWith(all.map(logged));
    const day = dayAt(Date.UTC(2026, 10, 2), "UTC");
    const sides = byTeam ? { filter: "tag:team=a", vs_filter: "tag:team=b" } : { from: day, vs_to: "2026-11-01" };
    const { parts, change_usd, current, baseline, teams } = await ledger.ask("compare", sides);
    const sumOf = (rows) => usd(sumMoney(rows, (row) => parseUsd(row.change_usd)));
    expect([sumOf(parts), sumOf(teams), change_usd]).toEqual(
      Array(3).fill(usd(parseUsd(current.advisor_usd) - parseUsd(baseline.advisor_usd))),
    );
  }));

const SAMPLES = [
  jsonLines([
    record(advised("a"), 0, { request: requestWith({ caching: { ttl: "1h" } }, { messages: [] }), tags: { a: "b" } }),
    transcriptLine(advised("b")),
    transcriptLine(message("c")),
  ]),
  JSON.stringify(
    {
      data: [
        advised("a"),
        { type: "session_thread", id: "t", agent: { type: "advisor", model: "m" }, usage: counts(1) },
      ],
    },
    null,
    1,
  ),
  sse(streamEvents(advised("a"))),
  jsonLines([
    { type: "assistant", session_id: "s", message: advised("a") },
    { type: "result", session_id: "s", usage: advised("a").usage, modelUsage: { m: { inputTokens: 5 } } },
  ]),
];

/** Leaves the ledger empty for the next log, since making a store takes longer than all the rest. */
async function survives(ledger, log) {
  const { id, responses_new } = await ledger.add(log);
  expect((await ledger.ask("overview")).total.responses).toBeLessThanOrEqual(responses_new);
  await ledger.ask("recommendations");
  await ledger.ask("conversations");
  await ledger.usage.retract(id);
  expect(await ledger.usage.hasData()).toBe(false);
}

test("mangled bytes never crash a reader", async () => {
  const ledger = await openTestLedger();
  await holds(
    300,
    fc.constantFrom(...SAMPLES),
    fc.array(
      fc.tuple(fc.nat(), fc.nat(30), fc.oneof(fc.constantFrom(...'{}[]",:\\\n'), fc.string({ unit: "binary" }))),
      { minLength: 1 },
    ),
    (sample, edits) =>
      survives(
        ledger,
        edits.reduce(
          (text, [at, length, added]) =>
            text.slice(0, at % text.length) + added + text.slice((at % text.length) + length) || "x",
          sample,
        ),
      ),
  );
});

// These are about the readers, and would make two thousand imports.
test
  .skipIf(clickHouse)
  .each([[{ toString: 1 }], [[{ toString: 1 }]], ["__proto__"], [1e308], [-1], [[null]], [null], [""], [true]])(
  "%j in any one field never crashes a reader",
  async (odd) => {
    const ledger = await openTestLedger();
    const files = [
      SAMPLES[0],
      SAMPLES[3],
      jsonLines(streamEvents(advised("a"))),
      JSON.stringify(JSON.parse(SAMPLES[1])),
    ];
    for (const lines of files.map((file) => file.trim().split("\n"))) {
      const spoilt = (line, position) => {
        let seen = 0;
        return JSON.parse(line, (_, original) => (seen++ === position ? odd : original));
      };
      const logs = Array.from({ length: 55 }, (_, position) => jsonLines(lines.map((line) => spoilt(line, position))));
      for (const log of new Set(logs)) await survives(ledger, log);
    }
  },
);

test("skimming a transcript gives what parsing all of it does, torn lines included", () => {
  const block = fc.oneof(
    fc.constantFrom("é→", '}],"stop_reason":', '},{"', "\\", SECRET).map((text) => ({ type: "text", text })),
    fc
      .constantFrom({ a: [{ b: 1 }], stop_reason: "x" }, { list: [{}, { c: 1 }] })
      .map((input) => ({ type: "tool_use", id: "t", input })),
    fc.constantFrom(...advised("a").content),
  );
  const assistant = fc
    .tuple(
      fc.nat(2),
      fc.array(block, { minLength: 1, maxLength: 2 }),
      fc.constantFrom(5, 5, 5, 9, -1),
      fc.integer({ min: -2, max: 2 }),
      fc.constantFrom("/a/shop", "/a/shop", "/a/café"),
    )
    .map(([id, content, output, minutes, cwd]) =>
      transcriptLine(message(id, counts(10, output), { content }), minutes, { cwd }),
    );
  const user = fc.constant({
    parentUuid: null,
    type: "user",
    message: { role: "user", content: SECRET },
    sessionId: "s1",
  });
  const line = fc.tuple(
    fc.oneof(assistant, assistant, user),
    fc.option(fc.integer({ min: 20, max: 400 }), { freq: 2 }),
    fc.nat(5),
    fc.nat(2),
  );
  return holds(200, fc.array(line, { minLength: 1, maxLength: 14, size: "max" }), async (lines) => {
    const text = lines
      .map(([value, tear, luck, repeats]) =>
        tear && luck === 1 ? JSON.stringify(value).slice(0, tear) : jsonLines([value]).repeat(repeats + 1),
      )
      .join("");
    const outcomeOf = async (log) => {
      const ledger = await openTestLedger();
      const summary = await ledger.add(log);
      return [summary, await ledger.ask("conversations"), await ledger.ask("spend", { by: "project,role" })];
    };
    // The skimmer knows no line that starts with a space.
    expect(await outcomeOf(text)).toEqual(await outcomeOf(text.replace(/^\{/gm, " {")));
  });
});
