import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { FACTORS } from "@/lib/analysis/compare/factors";
import { parseUsd, sumMoney, usd } from "@/lib/usage/pricing/money";
import { ledgerWith } from "./support/ledger";
import { advised, counts, message, record, times, transcriptLine } from "./support/logs";

const CACHED = counts(0, 500, { cache_read_input_tokens: 45_000, cache_creation_input_tokens: 5000 });
const WEEKS = { from: "2026-11-09", to: "2026-11-15" };

/** Fourteen days from Nov 2 of four responses for each set of tags. `change` applies from Nov 11. */
const traffic = (tagSets, change = (_tags) => ({})) =>
  times(14, (day) =>
    tagSets.flatMap((tags, set) => {
      const { usage = CACHED, model = "claude-sonnet-5", each = 4, consults = false } = day >= 9 ? change(tags) : {};
      return times(each, (index) => {
        const id = `${day}-${set}-${index}`;
        const response = message(id, usage, { model });
        const advice = { type: "advisor_message", model: "claude-opus-5", ...counts(50_000, 1000) };
        if (consults) response.usage = { ...usage, iterations: [{ type: "message", ...usage }, advice] };
        return record(response, day * 1440 + index, { tags });
      });
    }),
  ).flat();

const TEAMS = ["a", "b", "c"].flatMap((team) => ["chat", "docs"].map((feature) => ({ team, feature, env: "prod" })));
const BROKEN = { usage: counts(0, 500, { cache_creation_input_tokens: 50_000 }) };
const compare = async (log, options = WEEKS) => (await ledgerWith(log)).ask("compare", options);

test.each([
  ["volume", { each: 12 }, "b made more requests from Nov 11"],
  [
    "prompt_size",
    { usage: counts(0, 500, { cache_read_input_tokens: 90_000, cache_creation_input_tokens: 10_000 }) },
    "b's prompts grew from Nov 11",
  ],
  ["cache", BROKEN, "b's cache stopped hitting on Nov 11"],
  ["output", { usage: { ...CACHED, output_tokens: 5000 } }, "b's answers got longer from Nov 11"],
  ["model", { model: "claude-opus-5" }, "b moved to a costlier model or rate on Nov 11"],
  ["advisor", { consults: true }, "b spent more on advice from Nov 11"],
])("a change of %s in one team is all put down to that, and dated", async (factor, change, sentence) => {
  const { drivers, verdict, total_change_usd } = await compare(
    traffic(TEAMS, ({ team }) => (team === "b" ? change : {})),
  );
  expect(drivers).toMatchObject([{ dimension: "team", value: "b", factor, [`${factor}_usd`]: total_change_usd }]);
  expect(verdict).toMatch(new RegExp(`^Spend rose by .*: ${sentence}\\.$`));
});

test("a cause is named once: by the team that holds it, or by the label that runs across teams", async () => {
  const named = async (isHit, tagSets = TEAMS, options = WEEKS) =>
    (
      await compare(
        traffic(tagSets, (tags) => (isHit(tags) ? BROKEN : {})),
        options,
      )
    ).drivers.map((one) => one.name);
  const inOneCell = ({ team, feature }) => team === "a" && feature === "docs";
  expect(await named(({ feature }) => feature === "docs")).toEqual(["feature docs"]);
  expect(await named(inOneCell)).toEqual(["a"]);
  expect(await named(inOneCell, TEAMS, { ...WEEKS, filter: "team=a" })).toEqual(["feature docs"]);
  expect(await named(({ team }) => team === "a", TEAMS, { ...WEEKS, filter: "team=a" })).toEqual(["a"]);
  expect(await named(({ feature }) => feature === "docs", [{ feature: "docs" }, { feature: "chat" }])).toEqual([
    "feature docs",
  ]);
});

test("a team that made most of a change is named, and not a label that it shares with others", async () => {
  const tagSets = [
    { team: "a", tier: "high" },
    ...["b", "c", "d"].flatMap((team) => [{ team, tier: "high" }, { team }]),
  ];
  const log = traffic(tagSets, ({ team, tier }) => (tier ? { each: team === "a" ? 10 : 5 } : {}));
  expect((await compare(log)).drivers.map((one) => one.name)).toEqual(["a", "b", "c", "d"]);
});

test("until a month can be forecast, Overview has the month before", async () => {
  const ledger = await ledgerWith([record(message("a"))]);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2026, 11, 1, 1) });
  onTestFinished(() => void vi.useRealTimers());
  expect((await ledger.ask("overview", { tz: "UTC" })).forecast).toMatchObject({
    spent_usd: "0",
    forecast_usd: null,
    last_month: { from: "2026-11-01", to: "2026-11-30", spent_usd: "0.003" },
  });
});

test("teams that all move to another model are not said to have started and stopped", async () => {
  const { drivers, verdict } = await compare(traffic(TEAMS, () => ({ model: "claude-opus-5" })));
  expect(drivers.map(({ factor }) => factor)).toEqual(["model", "model", "model"]);
  expect(verdict).toContain("mostly from a costlier model");
});

test("a move to a model with no price is not called a saving", async () => {
  const { verdict, caveats } = await compare(traffic(TEAMS, ({ team }) => (team === "b" ? { model: "new" } : {})));
  expect([verdict, caveats[0]]).toEqual([
    expect.stringContaining("b moved to a model with no price"),
    expect.stringContaining("40 unpriced"),
  ]);
});

test("Overview's news is the latest week, and steady spend is given no cause", async () => {
  const newsOf = async (change) => (await (await ledgerWith(traffic(TEAMS, change))).ask("overview")).news.text;
  expect(await newsOf(() => ({}))).toBe("$4.45 in the 7 days to Nov 15, about the same as in the period before.");
  expect(await newsOf(({ team }) => (team === "c" ? BROKEN : {}))).toBe(
    "$8.59 in the 7 days to Nov 15, up 93%: c's cache stopped hitting on Nov 11.",
  );
});

test("a baseline chosen alone stands against as many of the latest days, and never against itself", async () => {
  const log = traffic(TEAMS, () => ({ each: 2 }));
  for (const [baseline, from] of [
    [{ vs_from: "2026-11-02", vs_to: "2026-11-04" }, "2026-11-13"],
    [{ vs_from: "2026-11-02", vs_to: "2026-11-12" }, "2026-11-13"],
    [{ vs_to: "2026-11-10" }, "2026-11-11"],
    [{ vs_from: "2026-11-02" }, "2026-11-09"],
  ]) {
    expect(await compare(log, baseline)).toMatchObject({
      current: { from, to: "2026-11-15" },
      verdict: expect.stringContaining("fell"),
    });
  }
});

test("each factor carries its level on both sides, which its CSV needs", async () => {
  const { factors, parts } = await compare([record(advised("a")), record(advised("b", { output: 2000 }), 1440)], {});
  expect(factors[0]).toEqual({ factor: "volume", change_usd: "0", baseline: 2, compared: 2 });
  expect(parts[3]).toEqual({ part: "advice_length", change_usd: "0.025", baseline: 1000, compared: 2000 });
});

const tokens = fc.nat(300_000);
const label = (...values) => fc.constantFrom(undefined, ...values);
const responses = fc.array(
  fc.record({
    day: fc.nat(3),
    tags: fc.record({ team: label("a", "b", "c"), feature: label("x", "y"), arm: fc.constantFrom("1", "2") }),
    model: fc.constantFrom("claude-sonnet-5", "claude-haiku-4-5", "claude-opus-5", "unpriced"),
    pass: fc.record({
      input_tokens: tokens,
      output_tokens: tokens,
      cache_read_input_tokens: tokens,
      cache_creation_input_tokens: tokens,
    }),
    consults: fc.boolean(),
  }),
  { minLength: 12, maxLength: 40 },
);

test("drivers add up exactly: to the change in spend, to each side's spend, and each from its factors", async () => {
  let compared = 0;
  const sides = fc.constantFrom({}, { filter: "role=advisor" }, { filter: "tag:arm=1", vs_filter: "tag:arm=2" });
  const property = fc.asyncProperty(responses, sides, async (all, options) => {
    const ledger = await ledgerWith(
      all.map(({ day, tags, model, pass, consults }, id) =>
        record(consults ? advised(id, { pass, model }) : message(id, pass, { model }), day * 1440, { tags }),
      ),
    );
    const { drivers, factors, total_change_usd, baseline, current, no_comparison } = await ledger.ask(
      "compare",
      options,
    );
    if (no_comparison) return;
    compared++;
    const sumOf = (amounts) => usd(sumMoney(amounts, parseUsd));
    const spendOf = async ({ from, to, filter }) =>
      (await ledger.total({ from: from ?? undefined, to: to ?? undefined, filter })).cost_usd;
    const change = usd(parseUsd(await spendOf(current)) - parseUsd(await spendOf(baseline)));
    expect([total_change_usd, ...[drivers, factors].map((rows) => sumOf(rows.map((row) => row.change_usd)))]).toEqual([
      change,
      change,
      change,
    ]);
    for (const driver of drivers) {
      expect(sumOf(FACTORS.map((factor) => driver[`${factor}_usd`]))).toBe(driver.change_usd);
      expect(sumOf([driver.baseline_usd, driver.change_usd])).toBe(driver.current_usd);
      if (driver.without.length === 0)
        expect(await spendOf({ ...current, filter: [...current.filter, ...driver.filter] })).toBe(driver.current_usd);
    }
    const sizes = drivers.map((driver) => Math.abs(Number(driver.change_usd)));
    expect(sizes).toEqual(sizes.toSorted((a, b) => b - a));
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
  expect(compared).toBeGreaterThan(40);
});

test("one customer's flood is named with its hour, however many customers there are", async () => {
  const usual = times(14 * 30, (id) =>
    record(message(id, CACHED), Math.floor(id / 30) * 1440 + (id % 30) * 20, { tags: { customer: `c${id}` } }),
  );
  const flood = times(300, (id) =>
    record(message(`f${id}`, CACHED), 9 * 1440 + 4 * 60 + id / 10, { tags: { customer: "acme" } }),
  );
  expect((await compare([...usual, ...flood])).verdict).toContain(
    "made more requests in the hour from 14:00 on Nov 11, mostly for customer acme.",
  );
});

test("a release that begins with a broken cache is named, and one that only comes with more traffic is not", async () => {
  const released = (change) =>
    traffic([{ team: "a" }], () => change).map((one) => ({
      ...one,
      tags: { ...one.tags, release: one.timestamp < "2026-11-11" ? "v1" : "v2" },
    }));
  expect((await compare(released(BROKEN))).verdict).toContain("a's cache stopped hitting on Nov 11, with release v2.");
  expect((await compare(released({ each: 12 }))).verdict).toContain("a made more requests from Nov 11.");
});

test("a team's service and its Claude Code are explained apart, so no model seems to change", async () => {
  const ledger = await ledgerWith(traffic([{ team: "a" }], () => ({ each: 12 })));
  const sessions = times(14, (day) =>
    transcriptLine(message(`s${day}`, counts(day < 7 ? 50_000 : 40_000), { model: "claude-opus-5" }), day * 1440, {
      sessionId: `s${day}`,
    }),
  );
  await ledger.add(sessions, { defaults: { tags: { team: "a" } } });
  expect((await ledger.ask("compare", WEEKS)).drivers).toMatchObject([
    { name: "a", factor: "volume", model_usd: "0" },
    { name: "a (Claude Code)", factor: "prompt_size", model_usd: "0" },
  ]);
});

test("changes that cancel are both named, a holiday is everyone's, and a team that returns came back", async () => {
  const teams = [{ team: "a" }, { team: "b" }];
  const cancelling = await ledgerWith(traffic(teams, ({ team }) => ({ each: team === "a" ? 8 : 0 })));
  expect((await cancelling.ask("overview", WEEKS)).news.text).toMatch(
    /about the same as in the period before, though . (rose|fell) by \S+ and . (rose|fell) by/,
  );
  expect((await compare(traffic(teams, ({ team }) => ({ each: team === "a" ? 10 : 0 })))).verdict).toMatch(
    /a made more requests from Nov 11, while b fell by \$/,
  );
  expect((await compare(traffic(teams, ({ team }) => ({ each: team === "a" ? 1 : 2 })))).verdict).toContain(
    "everyone made fewer requests.",
  );
  const log = traffic(teams).filter(
    ({ tags, timestamp }) => tags.team === "a" || timestamp < "2026-11-03" || timestamp > "2026-11-11",
  );
  expect((await compare(log, { from: "2026-11-10", to: "2026-11-15" })).verdict).toContain("b came back on Nov 11");
});

test("while today is unfinished, the period before counts only until the same hour", async () => {
  vi.setSystemTime(Date.UTC(2026, 10, 15, 12));
  onTestFinished(() => void vi.useRealTimers());
  const hourly = times(13 * 24 + 2, (hour) => record(message(hour, CACHED), hour * 60, { tags: { team: "steady" } }));
  const ledger = await ledgerWith(hourly);
  const days = { from: "2026-11-15", to: "2026-11-15" };
  expect(await ledger.ask("compare", days)).toMatchObject({
    total_change_usd: "0",
    caveats: [expect.stringContaining("Today is not over")],
  });
  expect((await ledger.ask("explore", days)).rows).toMatchObject([{ change_usd: "0" }]);
});
