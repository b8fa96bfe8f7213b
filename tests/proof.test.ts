import { expect, test } from "vitest";
import { parseUsd, usd } from "@/lib/usage/pricing/money";
import { ledgerWith, totalOf } from "./support/ledger";
import { advised, counts, message, record, requestWith, times } from "./support/logs";
import { period, workload } from "./support/workloads";

async function trueSaving(before, after, days) {
  const costUnder = async (settings) => parseUsd((await totalOf(workload({ ...before, ...settings, days }))).cost_usd);
  return usd((await costUnder({})) - (await costUnder(after)));
}

test.each([
  ["enable_executor_caching", { ttl: "off" }, { ttl: "5m" }],
  ["change_executor_cache_ttl", { ttl: "5m", gap: 10 }, { ttl: "1h" }],
  ["change_executor_cache_ttl", { ttl: "1h" }, { ttl: "5m" }],
  ["change_executor_cache_ttl", { of: "main", ttl: "5m", gap: 10 }, { ttl: "1h" }],
  ["change_executor_cache_ttl", { of: "subagent", ttl: "1h" }, { ttl: "5m" }],
  ["disable_executor_caching", { ttl: "5m", gap: 70 }, { ttl: "off" }],
  ["mend_executor_cache", { ttl: "5m", isBroken: true }, { isBroken: false }],
  ["enable_caching", { of: "advisor", ttl: "off" }, { ttl: "5m" }],
  ["change_ttl", { of: "advisor", ttl: "5m", gap: 10 }, { ttl: "1h" }],
  ["disable_caching", { of: "advisor", ttl: "5m", gap: 70 }, { ttl: "off" }],
  ["use_batches", { requests: 1, perDay: 20 }, { isBatch: true }],
])("%s is predicted, and then proved, at its true saving: %j", async (kind, before, after) => {
  const ledger = await ledgerWith(workload(before));
  const predicted = (await ledger.ask("recommendations")).recommendations.filter((step) => step.type === "free_win");
  expect(predicted).toMatchObject([{ kind, saving_low_usd: await trueSaving(before, after, [0, 7]) }]);
  expect((await ledger.ask("changes")).changes).toEqual([]);

  await ledger.add(workload({ ...before, ...after, days: [7, 13] }));
  for (const [query, days] of [
    [{}, [7, 13]],
    [period(9, 10), [9, 11]],
  ]) {
    const { changes, saving_usd } = await ledger.ask("changes", query);
    const truth = await trueSaving(before, after, days);
    expect(changes).toMatchObject([{ day: "2026-11-09", result: "as_predicted", saving_usd }]);
    // A broken prefix cannot be replayed, so its proof goes by the earlier rate of misses, and says so.
    if (kind !== "mend_executor_cache") expect([saving_usd, changes[0].note]).toEqual([truth, null]);
    else
      expect([saving_usd / truth, changes[0].note]).toEqual([
        expect.closeTo(1, 1),
        expect.stringContaining("rate of misses"),
      ]);
  }
  const { recommendations, other_steps } = await ledger.ask("recommendations");
  expect(recommendations.filter((step) => step.type === "free_win")).toEqual([]);
  if (kind !== "use_batches") expect(other_steps).toContainEqual(expect.objectContaining({ kind, state: "done" }));
});

test("steady_caching is predicted at its true saving, and proved once caching stays on", async () => {
  const before = { of: "advisor", ttl: (n) => (n === 0 ? "5m" : "off") };
  const ledger = await ledgerWith(workload(before));
  const [step] = (await ledger.ask("recommendations")).recommendations;
  expect(step).toMatchObject({
    kind: "steady_caching",
    saving_low_usd: await trueSaving(before, { ttl: "5m" }, [0, 7]),
  });
  await ledger.add(workload({ ...before, ttl: "5m", days: [7, 13] }));
  const { changes, saving_usd } = await ledger.ask("changes");
  expect(changes).toHaveLength(1);
  expect(saving_usd / (await trueSaving(before, { ttl: "5m" }, [7, 13]))).toBeCloseTo(1, 1);
});

test("two changes in turn add up to the saving against the first settings", async () => {
  const under = (ttl, days) => workload({ gap: 10, ttl, days });
  const { changes, saving_usd } = await (
    await ledgerWith(under("off", [0, 3]), under("5m", [3, 6]), under("1h", [6, 9]))
  ).ask("changes");
  const truths = [
    await trueSaving({ gap: 10 }, { ttl: "5m" }, [3, 6]),
    await trueSaving({ gap: 10 }, { ttl: "1h" }, [6, 9]),
  ];
  expect([changes.length, saving_usd]).toEqual([
    2,
    usd(parseUsd(truths[0].replace("-", "")) * -1n + parseUsd(truths[1])),
  ]);
});

test("another executor is proved on the same tokens", async () => {
  const [before, after] = [{ model: "claude-opus-5-5" }, { model: "claude-sonnet-5-5" }];
  const ledger = await ledgerWith(workload(before), workload({ ...after, days: [7, 10] }));
  expect((await ledger.ask("changes")).changes).toMatchObject([
    { change: "Executor opus-5-5 → sonnet-5-5", saving_usd: await trueSaving(before, after, [7, 10]) },
  ]);
});

test("a removed advisor is a change only where the logs name the one that was offered", async () => {
  const changesIn = async (request) => {
    const log = times(40, (id) =>
      id < 20 ? record(advised(id), id * 144, { request }) : record(message(id, counts(1000, 100)), id * 144),
    );
    return (await (await ledgerWith(log)).ask("changes")).changes;
  };
  expect(await changesIn(requestWith())).toMatchObject([{ change: "Advisor opus-5 → none" }]);
  expect(await changesIn(undefined)).toEqual([]);
});

test("a change that was undone saves no more", async () => {
  const ledger = await ledgerWith(
    workload({ days: [0, 3] }),
    workload({ ttl: "5m", days: [3, 6] }),
    workload({ days: [6, 9] }),
  );
  const lost = `-${await trueSaving({}, { ttl: "5m" }, [6, 9])}`;
  expect((await ledger.ask("changes")).changes.map((one) => one.saving_usd)).toEqual([
    lost,
    await trueSaving({}, { ttl: "5m" }, [3, 6]),
  ]);
  expect((await ledger.ask("changes", period(6, 8))).changes).toMatchObject([{ saving_usd: lost }]);
});
