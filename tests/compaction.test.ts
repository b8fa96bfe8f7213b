import { describe, expect, test } from "vitest";
import { ledgerWith } from "./support/ledger";
import { times } from "./support/logs";
import { asSession, thread } from "./support/threads";

const growing = (length, { start = 20_000, growth = 10_000, tool = "Read", more = (_) => ({}) } = {}) =>
  times(length, (index) => [start + index * growth, [tool], more(index)]);

const simulate = async (log, options = {}) =>
  (await ledgerWith(log)).ask("compaction", { at_tokens: 100_000, ...options });

describe("compacting earlier", () => {
  test("it pays for the summary, and later prompts lose what was dropped", async () => {
    // The summary reads 110k and writes 10k, for $0.32. The last two prompts are then 30k and 50k, or 50k and 70k.
    const result = await simulate(thread("c", [[20_000], [110_000], [130_000]]));
    expect(result).toMatchObject({
      logged_usd: "0.52",
      cost_low_usd: "0.52",
      cost_high_usd: "0.6",
      compactions_high: 1,
    });
  });

  test("a thread that stays small, or starts near the size, is left as it was", async () => {
    for (const steps of [growing(8), growing(8, { start: 75_000 })]) {
      const { logged_usd, ...result } = await simulate(thread("c", steps));
      expect(result).toMatchObject({ cost_low_usd: logged_usd, cost_high_usd: logged_usd, compactions_high: 0 });
      expect(result.verdict).toContain("No known prompt");
    }
  });

  test("a prompt that falls under 200,000 tokens also loses its dearer rate", async () => {
    const log = thread("c", [[20_000], [150_000], [210_000]], { model: "claude-sonnet-4-5" });
    const dated = log.map((line) => ({ ...line, timestamp: line.timestamp.replace("2026", "2025") }));
    // At $3, and $6 over 200,000: 20k, a summary of 150k and 10k, then 30k and 90k.
    expect(await simulate(dated)).toMatchObject({ logged_usd: "1.77", cost_low_usd: "1.02" });
  });

  test("the advisor's side alone says that the executor pays for the compactions", async () => {
    const log = thread("c", growing(30, { more: (index) => ({ consults: index % 5 === 0 }) }));
    const [whole, advisor, executor] = await Promise.all(
      [[], ["role=advisor"], ["role=executor"]].map((filter) => simulate(log, { filter })),
    );
    expect(Number(advisor.cost_low_usd) + Number(executor.cost_low_usd)).toBeCloseTo(whole.cost_low_usd, 9);
    expect([whole, advisor, executor].map(({ verdict }) => verdict.includes("side alone"))).toEqual([
      false,
      true,
      false,
    ]);
  });

  test("a size under the API's least is refused", async () => {
    await expect(simulate([], { at_tokens: 49_999 })).rejects.toThrow("at least 50,000");
  });

  const costAfter = async (log, settings) => {
    const { logged_usd, saving_low_usd, saving_high_usd } = await (await ledgerWith(log)).ask("simulation", settings);
    return [saving_low_usd, saving_high_usd].map((saving) => (logged_usd - saving).toFixed(6));
  };

  test("with another cache, it costs what it would on traffic that ran with that cache", async () => {
    const [short, long] = ["5m", "1h"].map((ttl) => thread("c", growing(30), { ttl }));
    expect(await costAfter(short, { compact_at: 100_000, executor_cache: "1h" })).toEqual(
      await costAfter(long, { compact_at: 100_000 }),
    );
  });

  test("with a limit on calls, it saves nothing twice on the calls that the limit drops", async () => {
    const log = thread("c", growing(30, { more: (index) => ({ consults: index % 5 === 0 }) }));
    const withFirstCallOnly = log.map((line, index) => {
      const iterations = line.response.usage.iterations?.filter(({ type }) => index === 0 || type === "message");
      return { ...line, response: { ...line.response, content: [], usage: { ...line.response.usage, iterations } } };
    });
    expect(await costAfter(log, { compact_at: 100_000, per_conversation: 1 })).toEqual(
      await costAfter(withFirstCallOnly, { compact_at: 100_000 }),
    );
  });
});

describe("the steps about context", () => {
  const many = (count, steps) => times(count, (index) => thread(`c${index}`, steps, { ttl: "5m" })).flat();
  const stepsIn = async (log) => (await (await ledgerWith(log)).ask("recommendations")).recommendations;
  const alternating = growing(12, { growth: 500 }).map(([prompt], index) => [prompt, [`tool${index}`]]);
  const pausing = (pause) => growing(12, { growth: 500, more: (index) => ({ pause: index % 4 === 3 ? pause : 1 }) });
  const writing = (first) => [
    [1000, ["Edit"], { consults: first }],
    [2000, [], { consults: true }],
  ];

  test.each([
    ["compact_earlier", many(1, growing(80)), many(1, growing(9)), "compact_20260112"],
    [
      "compact_earlier",
      asSession(many(1, growing(90))),
      asSession(many(1, growing(14))),
      '"autoCompactWindow": 200000',
    ],
    ["trim_start", many(2, growing(12, { start: 60_000, growth: 500 })), many(2, alternating), "defer_loading"],
    [
      "trim_tool_results",
      asSession(many(2, growing(12, { tool: "mcp__db__q" }))),
      many(2, alternating),
      "MAX_MCP_OUTPUT_TOKENS",
    ],
    ["resume_afresh", asSession(many(2, pausing(90))), asSession(many(2, pausing(30))), "/compact"],
    ["consult_earlier", many(10, writing(false)), many(10, writing(true)), "before you change anything"],
  ])("%s is offered where it applies, and not otherwise", async (kind, applies, doesNot, change) => {
    const step = (await stepsIn(applies)).find((one) => one.kind === kind);
    expect(step).toMatchObject({ type: "trade_off", change: expect.stringContaining(change) });
    expect(Number(step.saving_high_usd) > 0).toBe(kind !== "consult_earlier");
    expect((await stepsIn(doesNot)).map((one) => one.kind)).not.toContain(kind);
  });

  test("compacting leads where it outweighs the free wins, and the simulator gives its dollars", async () => {
    const ledger = await ledgerWith(asSession(many(1, growing(90))));
    const { verdict, leading_trade_offs, recommendations } = await ledger.ask("recommendations");
    const { id, workload_id, scenario, simulator_options, saving_low_usd, saving_high_usd } = recommendations.find(
      ({ kind }) => kind === "compact_earlier",
    );
    expect(leading_trade_offs.map((one) => one.id)).toContain(id);
    expect(verdict).toContain("Compact at 167,000 tokens");
    const { settings } = await ledger.ask("simulation", { workload: workload_id, ...scenario });
    expect(settings.at(-1)).toMatchObject({ saving_low_usd, saving_high_usd });
    const alone = await ledger.ask("compaction", { recommendation: id, ...simulator_options });
    expect(alone.logged_usd - alone.cost_high_usd).toBeCloseTo(Number(saving_low_usd), 9);
  });
});
