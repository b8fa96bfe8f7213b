import { expect, test } from "vitest";
import { silencesOf } from "@/lib/analysis/anomalies/silence";
import { DAY_MS } from "@/lib/calendar";
import { loadAnomalies } from "@/lib/reports/anomalies";
import { sampleLogs } from "@/lib/sample/logs";
import { at, dayOf, traffic, weeks } from "./support/daily-traffic";
import { ledgerWith } from "./support/ledger";
import { times } from "./support/logs";

const found = async (logs, options = {}) => (await (await ledgerWith(logs)).ask("anomalies", options)).anomalies;

test("a weekday's traffic is a spike on a Sunday, and a weekly job is none", async () => {
  const job = (index) => (index % 7 === 0 ? { conversations: 30 } : {});
  const ledger = await ledgerWith(weeks(34, job));
  expect(await ledger.ask("anomalies", { to: dayOf(33) })).toMatchObject({
    anomalies: [],
    verdict: "Nothing unusual in 1 workload.",
  });
  await ledger.add(traffic(34, { conversations: 8 }));
  expect((await ledger.ask("anomalies")).anomalies).toMatchObject([
    {
      kind: "spike",
      day: dayOf(34),
      value: "search",
      excess_usd: "4.746",
      cause: "search spent $5.42 in a day, against $0.68 on a usual Sunday, mostly from more requests.",
    },
  ]);
});

test("a cache that stays broken is one anomaly and no spike, the same in every period and under a filter", async () => {
  const ledger = await ledgerWith(weeks(32, (index) => ({ isCached: index < 24 })));
  const { anomalies } = await ledger.ask("anomalies");
  // Six weekdays of 48 requests, each with 45,000 tokens at $2 in place of $0.20. The weekend has too few to tell.
  expect(anomalies).toMatchObject([{ kind: "cache_break", day: dayOf(24), last_day: dayOf(31), excess_usd: "23.328" }]);
  for (const options of [{ from: dayOf(30) }, { to: dayOf(24) }, { filter: [`day=${dayOf(25)}`, "source=api"] }])
    expect((await ledger.ask("anomalies", options)).anomalies).toEqual(anomalies);
  expect((await ledger.ask("anomalies", { to: dayOf(23) })).anomalies).toEqual([]);
});

test("a runaway conversation is named, and makes no spike", async () => {
  const ledger = await ledgerWith(weeks(22));
  expect((await ledger.ask("anomalies")).anomalies).toEqual([]);
  await ledger.add(traffic(21, { name: "loop", conversations: 1, responses: 90 }));
  expect((await ledger.ask("anomalies")).anomalies).toMatchObject([
    {
      kind: "runaway",
      day: dayOf(21),
      dimension: "conversation",
      value: "loop-21-0",
      excess_usd: "19.662",
      cause: expect.stringContaining("make 90 requests"),
    },
  ]);
});

test("advice that is cut off has a cost, and advice that fails has none that is known", async () => {
  const faults = { 15: { stop: "max_tokens" }, 17: { error: "overloaded" } };
  expect(await found(weeks(19, (index) => faults[index]))).toMatchObject([
    { kind: "truncation", day: dayOf(17), excess_usd: null, cause: expect.stringContaining("overloaded") },
    { kind: "truncation", day: dayOf(15), last_day: dayOf(15), excess_usd: "3.6" },
  ]);
});

test("a workload that stops is found once the logs have gone on without it", async () => {
  const others = (days) => weeks(days, () => ({ team: "other", name: "other", conversations: 1 }));
  expect(await found([...weeks(23), ...others(24)])).toEqual([]);
  expect(await found([...weeks(23), ...others(26)])).toMatchObject([
    { kind: "silent_sender", value: "search", day: dayOf(23), last_day: dayOf(24), excess_usd: null },
  ]);
});

test("traffic that a dated rule moves to another team is neither silence nor a spike", async () => {
  const shop = weeks(26, () => ({ name: "shop", conversations: 20 })).map((one) => ({
    ...one,
    tags: { project: "shop" },
  }));
  const ledger = await ledgerWith(weeks(26), shop);
  await ledger.act("assignTeam", { team: "search", filter: "tag:project=shop", from: dayOf(23) });
  expect((await ledger.ask("anomalies")).anomalies).toEqual([]);
  await ledger.add(traffic(15, { name: "burst", conversations: 40 }));
  expect((await ledger.ask("anomalies")).anomalies).toMatchObject([
    { kind: "spike", dimension: "team", day: dayOf(15) },
  ]);
});

test("too little history is not called all clear", async () => {
  const ledger = await ledgerWith(weeks(5));
  expect(await ledger.ask("anomalies")).toMatchObject({
    verdict: expect.stringContaining("too early"),
    unjudged_workloads: ["search"],
  });
  expect((await (await ledgerWith()).ask("anomalies")).verdict).toContain("no dated traffic");
});

test("a service is missed, and a person's days off are not", () => {
  const silences = (days, now) => silencesOf({ name: "s", days }, dayOf(0), now, "UTC");
  const nightly = times(20, (index) => [at(index, 2), at(index, 2.5)]);
  expect(silences(nightly, at(20, 2.9))).toEqual([]);
  expect(silences(nightly, at(20, 4))).toMatchObject([{ day: dayOf(20), value: "s" }]);
  // Its working day spans midnight in UTC, so its first and last batches hide a long pause.
  const overseas = [...times(20, (index) => [at(index, 0), at(index, 23.99)]), [at(20, 0), at(20, 2)]];
  expect(silences(overseas, at(20, 20))).toEqual([]);
  expect(silences(overseas, at(21, 2))).toMatchObject([{ day: dayOf(20) }]);
  const person = times(26, (index) => [at(index, 9), at(index, 17)]).filter((_, index) => index % 7 < 5);
  expect(silences(person, at(40, 0))).toEqual([]);
});

test.each([59, 86])(
  "the sample that ends on day %i shows its runaway and its broken cache, and nothing else",
  async (last) => {
    const end = at(last, 24) - 1;
    const ledger = await ledgerWith([...sampleLogs({ seed: 1, end, days: 60, scale: 1 })].join(""));
    const { anomalies } = await loadAnomalies(await ledger.ledger(), { tz: "UTC", filter: [] }, end + DAY_MS);
    expect(anomalies).toMatchObject([
      {
        kind: "cache_break",
        workload: "agent",
        day: dayOf(last - 5),
        cause: expect.stringContaining("system prompt changed"),
      },
      { kind: "runaway", workload: "agent", day: dayOf(last - 24) },
    ]);
  },
  300_000,
);
