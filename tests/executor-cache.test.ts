import { describe, expect, test } from "vitest";
import { ledgerWith } from "./support/ledger";
import { counts, message, record, times, transcriptLine } from "./support/logs";
import { savingInSimulator } from "./support/plans";
import { sandbox } from "./support/sandbox";

// The executor's prompt of 100,000 tokens costs $0.20 plain, $0.02 read, $0.25 written for 5m and $0.40 for 1h.
const PLAIN = counts(100_000);
const READ = counts(0, 0, { cache_read_input_tokens: 100_000 });
const written = (ttl) =>
  counts(0, 0, {
    cache_creation_input_tokens: 100_000,
    cache_creation: { [`ephemeral_${ttl}_input_tokens`]: 100_000 },
  });
const hitting = (ttl) => (n) => (n ? READ : written(ttl));

/** By default three conversations of four requests, a day apart. */
const loops = (usageOf, { gap = 1, conversations = 3, requests = 4, line = undefined } = {}) =>
  times(conversations, (c) =>
    times(requests, (n) => {
      const [response, minutes] = [message(`${c}_${n}`, usageOf(n, c)), c * 1440 + n * gap];
      return line ? line(response, minutes, c) : record(response, minutes, { conversation_id: `c${c}` });
    }),
  ).flat();
const inClaudeCode = (more) => (response, minutes, c) =>
  transcriptLine(response, minutes, { sessionId: `s${c}`, ...more });
const nightly = (minutesOf) => times(120, (id) => record(message(id, counts(10_000)), minutesOf(id)));
const freeWinsIn = (steps) => steps.filter(({ type }) => type === "free_win");
const ask = async (name, log, options = {}) => (await ledgerWith(log)).ask(name, options);

describe("the cache report", () => {
  test("sums hits and misses, by day, workload and cause", async () => {
    const result = await ask(
      "cache",
      loops((n, c) => (c === 2 ? written("5m") : hitting("5m")(n))),
    );
    expect(result).toMatchObject({
      hit_rate: 0.5,
      wasted_usd: "0.69",
      causes: [{ cause: "prefix_changed", misses: 3, missed_tokens: 300_000, cost_usd: "0.69" }],
      workloads: [{ team: "API", wasted_usd: "0.69" }],
      conversations: [{ conversation: "c2", misses: 3, wasted_usd: "0.69" }],
    });
    expect(result.series.map((day) => day.hit_rate)).toEqual([0.75, 0.75, 0]);
  });

  test.each(
    [
      ["hits at 5m", loops(hitting("5m")), ["2.4", "0.93", "1.38"], "Leave caching as it is"],
      ["too few requests", loops(() => PLAIN, { conversations: 1 }), ["0.8", "0.31", "0.46"], "needs 10 requests"],
      ["too few hits", loops(hitting("5m"), { conversations: 1 }), ["0.8", "0.31", "0.46"], "needs 10 requests"],
      ["no caching", loops(() => PLAIN), ["2.4", "0.93", "1.38"], "prompt cache with the 5m TTL"],
      ["expiry at 5m", loops(() => written("5m"), { gap: 10 }), ["2.4", "3", "1.38"], "TTL from 5m to 1h"],
      ["hits that need 1h", loops(hitting("1h"), { gap: 10 }), ["2.4", "3", "1.38"], "Leave caching as it is"],
      ["a changing prefix, which no TTL mends", loops(() => written("5m")), ["2.4", "3", "4.8"], "from changing"],
      [
        "requests that stand alone",
        loops(() => PLAIN, { line: (response, minutes) => record(response, minutes) }),
        ["2.4", "3", "4.8"],
        "Cannot tell",
      ],
    ].map(([name, ...rest]) => [name, () => rest]),
  )("replays %s", async (_, given) => {
    const [log, costs, verdict] = given();
    const { replay } = await ask("cache", log);
    expect(["off", "5m", "1h"].map((ttl) => replay.scenarios[ttl].cost_usd)).toEqual(costs);
    expect(replay.verdict).toContain(verdict);
  });

  test("checks its fit, which can fail, and claims none without cached traffic", async () => {
    const fitOf = async (usageOf) => (await ask("cache", loops(usageOf))).replay.fit;
    expect(await fitOf(hitting("5m"))).toMatchObject({ fits: true, foretold_share: 1, error: 0 });
    expect(await fitOf(() => written("5m"))).toMatchObject({ fits: false, foretold_share: 0, simulated_usd: "0.93" });
    expect(await fitOf(() => PLAIN)).toBeNull();
  });

  test("blames a replay's misfit on the prompt, where that is what broke the cache", async () => {
    const box = sandbox();
    await box.run([
      "import",
      box.write(
        "log.jsonl",
        loops(() => written("5m")),
      ),
    ]);
    expect((await box.run(["cache"])).stdout.replaceAll("\n", " ")).toContain(
      "These prompts cost $3.00, and would have cost $0.93 if only time had ended the cache.",
    );
  });

  test("does not call an unpriced miss free, or no traffic a rate", async () => {
    const unpriced = loops(() => written("5m")).map((line) => ({
      ...line,
      response: { ...line.response, model: "other" },
    }));
    expect(await ask("cache", unpriced)).toMatchObject({ wasted_usd: null, unpriced_misses: 9 });
    expect(await ask("cache", [])).toMatchObject({ hit_rate: null, causes: [] });
  });
});

// kind, traffic that fires it, the saving worked out by hand, and a near miss
test.each(
  [
    ["enable_executor_caching", loops(() => PLAIN), "1.47", loops(() => PLAIN, { gap: 61 })],
    ["change_executor_cache_ttl", loops(() => written("5m"), { gap: 10 }), "1.62", loops(hitting("5m"))],
    ["change_executor_cache_ttl", loops(hitting("1h")), "0.45", loops(hitting("1h"), { gap: 10 })],
    [
      "disable_executor_caching",
      loops(() => written("5m"), { gap: 61 }),
      "0.6",
      loops(() => written("5m"), { gap: 61, line: inClaudeCode() }),
    ],
    [
      "mend_executor_cache",
      loops(() => written("5m")),
      "2.07",
      loops((n, c) => (c + n === 5 ? written("5m") : hitting("5m")(n))),
    ],
    ["use_batches", nightly((id) => (id % 3) * 1440 + id / 4), "1.2", nightly((id) => id * 37)],
  ].map(([kind, ...rest]) => [kind, () => rest]),
)("%s needs no advisor, saves what its simulator finds, and spares a near miss", async (kind, given) => {
  const [fires, saving, nearMiss] = given();
  const ledger = await ledgerWith(fires);
  const { recommendations, saving_usd } = await ledger.ask("recommendations");
  expect(freeWinsIn(recommendations)).toMatchObject([{ kind, type: "free_win", saving_low_usd: saving }]);
  expect(await savingInSimulator(ledger, recommendations[0])).toEqual([saving, saving]);
  // Batches rest on a guess, and so are in no headline.
  expect(saving_usd).toBe(kind === "use_batches" ? "0" : saving);
  expect((await ask("recommendations", nearMiss)).recommendations.map((one) => one.kind)).not.toContain(kind);
});

test("a mended prefix and a shorter TTL are replayed together, so their savings add up", async () => {
  const { recommendations, saving_usd } = await ask(
    "recommendations",
    loops(() => written("1h")),
  );
  expect(freeWinsIn(recommendations).map((one) => [one.kind, one.saving_low_usd])).toEqual([
    ["mend_executor_cache", "3.42"],
    ["change_executor_cache_ttl", "0.45"],
  ]);
  expect(saving_usd).toBe("3.87");
});

test("a cache that broke is judged by the window, and one that was mended before it is left alone", async () => {
  const brokenIn = (isBroken) =>
    ask(
      "recommendations",
      loops((n, c) => (isBroken(c) ? written("5m") : hitting("5m")(n)), { conversations: 20 }),
    );
  expect(freeWinsIn((await brokenIn((c) => c >= 14)).recommendations)).toMatchObject([
    { kind: "mend_executor_cache", days: 7, saving_low_usd: "4.14", monthly_saving_low_usd: "17.74" },
  ]);
  expect(freeWinsIn((await brokenIn((c) => c < 10)).recommendations)).toEqual([]);
});

test("Claude Code's two TTLs go into one settings file", async () => {
  const subagents = loops(hitting("1h"), { line: inClaudeCode({ agentId: "a", isSidechain: true }) }).map((line) => ({
    ...line,
    message: { ...line.message, id: `${line.message.id}s` },
  }));
  const { plans } = await ask("recommendations", [
    ...loops(() => written("5m"), { gap: 10, line: inClaudeCode() }),
    ...subagents,
  ]);
  expect(plans[0].definition.map(({ text }) => JSON.parse(text))).toEqual([
    { promptCacheTtl: "1h", subagentPromptCacheTtl: "5m" },
  ]);
});

test("a one-off is not taken for a daily cost", async () => {
  const earlier = record(message("earlier"), -60 * 1440, { tags: { team: "other" } });
  const { recommendations } = await ask("recommendations", [
    earlier,
    ...loops(() => PLAIN, { conversations: 1, requests: 12 }),
  ]);
  expect(recommendations[0]).toMatchObject({ saving_low_usd: "1.93", monthly_saving_low_usd: null });
});
