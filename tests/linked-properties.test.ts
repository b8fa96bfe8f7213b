// Properties of records that bear on one another, against totals that the generators know.
import fc from "fast-check";
import { expect, test } from "vitest";
import { ledgerWith, openTestLedger } from "./support/ledger";
import { advised, callBlock, counts, message, record, requestWith, resultBlock } from "./support/logs";
import { holds, stateOf } from "./support/properties";
import { playRuns } from "./support/runs";

const micro = (amount) => Math.round(amount * 1e6);
const size = fc.integer({ min: 1, max: 40 });

const step = fc.record({
  how: fc.constantFrom("new", "resume", "resume", "fork", "fork"),
  from: fc.nat(5),
  format: fc.constantFrom("json", "stream"),
  sizes: fc.array(size, { minLength: 1, maxLength: 3 }),
  consults: fc.boolean(),
  subagent: fc.oneof(fc.constant(0), size),
  sideCall: fc.oneof(fc.constant(0), size),
});

/** An old version's plain output cannot show that a subagent's tokens are not an earlier run's. */
const tellable = (one) => (one.format === "json" ? { ...one, subagent: 0 } : one);

const runs = fc
  .tuple(fc.array(step, { minLength: 1, maxLength: 6, size: "max" }), fc.boolean())
  .map(([steps, isOld]) => ({ isOld, ...playRuns(isOld ? steps.map(tellable) : steps, { isOld }) }));

/** Every one of `needed` and some of `optional`, in any order, some twice. */
const mixOf = (needed, optional = []) =>
  fc
    .tuple(fc.subarray(optional), fc.subarray(needed))
    .chain(([some, again]) =>
      fc.shuffledSubarray([...needed, ...some, ...again], { minLength: needed.length + some.length + again.length }),
    );

const withMix = (choose) => runs.chain((world) => choose(world).map((files) => ({ ...world, files })));

test("outputs and transcripts together give the true total, in any order", () =>
  holds(
    60,
    withMix(({ outputs, transcripts }) => mixOf([...outputs, ...transcripts])),
    async ({ files, cost, outputs, transcripts }) => {
      const ledger = await ledgerWith(...files);
      const total = await ledger.total();
      expect([micro(total.cost_usd), total.may_repeat_usd]).toEqual([cost.all, "0"]);
      expect(micro((await ledger.total({ filter: "role=unattributed" })).cost_usd)).toBe(cost.all - cost.responses);
      expect(await stateOf(ledger)).toEqual(await stateOf(await ledgerWith([...outputs, ...transcripts].flat())));
    },
  ));

test("transcripts with running totals give the true total, whichever outputs come too", () =>
  holds(
    60,
    withMix(({ outputs, transcripts, isOld }) => mixOf(transcripts, isOld ? [] : outputs)),
    async ({ files, cost, isOld }) => {
      expect(micro((await (await ledgerWith(...files)).total()).cost_usd)).toBe(isOld ? cost.responses : cost.all);
    },
  ));

test("outputs lose nothing, and all that they count twice is said to be in doubt", () =>
  holds(
    120,
    withMix(({ outputs, transcripts }) =>
      fc.nat(transcripts.length).chain((count) => mixOf([...outputs, ...transcripts.slice(0, count)])),
    ),
    async ({ files, cost }) => {
      const { cost_usd, may_repeat_usd } = await (await ledgerWith(...files)).total();
      expect(micro(cost_usd)).toBeGreaterThanOrEqual(cost.all);
      expect(micro(cost_usd - may_repeat_usd)).toBeLessThanOrEqual(cost.all);
    },
  ));

/** Conversations that no log names. A turn may pause an advisor call, which the next one then answers. */
const threads = fc
  .array(fc.record({ isServerHeld: fc.boolean(), pauses: fc.array(fc.boolean(), { minLength: 1, maxLength: 5 }) }), {
    minLength: 1,
    maxLength: 3,
  })
  .map((all) => {
    const lines = all.flatMap(({ isServerHeld, pauses }, thread) => {
      const history = [{ type: "tool_use", id: "toolu_canned" }];
      return [...pauses, false].map((pausesNext, turn) => {
        const id = `${thread}_${turn}`;
        const content = pauses[turn - 1]
          ? [resultBlock(`paused_${thread}_${turn - 1}`)]
          : [callBlock(id), resultBlock(id)];
        if (pausesNext) content.push(callBlock(`paused_${id}`));
        const messages = [{ role: "assistant", content: [...history] }];
        const request =
          isServerHeld && turn > 0
            ? { thread: { type: "continue", previous_message_id: `msg_${thread}_${turn - 1}` }, messages: [] }
            : requestWith({ max_tokens: 2000 + thread }, { messages });
        history.push(...content);
        return record(advised(id, { content, stop_reason: pausesNext ? "pause_turn" : "end_turn" }), turn, { request });
      });
    });
    return { lines, turns: all.map(({ pauses }) => pauses.length + 1) };
  });

test("turns that come in any order make their conversations, with each paused call once and under the first turn's cap", () =>
  holds(
    80,
    threads.chain((world) => mixOf(world.lines).map((lines) => ({ ...world, lines }))),
    async ({ lines, turns }) => {
      const ledger = await ledgerWith(...lines.map((line) => [line]));
      const count = turns.reduce((sum, more) => sum + more);
      expect(await ledger.total()).toMatchObject({
        cost_usd: String((81 * count) / 1000),
        advisor_calls: count,
        unanswered_calls: 0,
      });
      expect((await ledger.ask("conversations")).conversations.map((row) => row.responses).sort()).toEqual(
        turns.toSorted(),
      );
      expect((await ledger.ask("advice")).calls.map((call) => call.max_tokens).sort()).toEqual(
        turns.flatMap((length, thread) => Array(length).fill(2000 + thread)),
      );
    },
  ));

const sharedId = fc
  .array(fc.tuple(fc.integer({ min: 1, max: 3 }), fc.nat(2)), { minLength: 1, maxLength: 4 })
  .map((all) => all.map(([input, at]) => record(message("shared", counts(1000 * input)), at)));

const linkedFiles = fc
  .tuple(runs, threads, fc.array(sharedId, { maxLength: 3 }))
  .chain(([{ outputs, transcripts }, { lines }, shared]) =>
    mixOf([...outputs, ...transcripts, ...lines.map((line) => [line]), ...shared]),
  );

test("removing any imports is as if they had never happened, and they can come again", () =>
  holds(30, linkedFiles, fc.infiniteStream(fc.boolean()), async (files, coins) => {
    const ledger = await openTestLedger();
    const imports = [];
    for (const file of files) imports.push({ file, isKept: coins.next().value, id: (await ledger.add(file)).id });
    const whole = await stateOf(ledger);
    const removed = imports.filter(({ isKept }) => !isKept);
    for (const { id } of removed) await ledger.act("deleteImport", { id });
    expect(await stateOf(ledger)).toEqual(
      await stateOf(await ledgerWith(...imports.filter(({ isKept }) => isKept).map(({ file }) => file))),
    );
    for (const { file } of removed.reverse()) await ledger.add(file);
    expect(await stateOf(ledger)).toEqual(whole);
  }));
