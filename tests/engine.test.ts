// The ledger's rules, on a store in memory whose writes are only three copies long.
import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openStoresAt } from "@/db/open";
import { importUpload } from "@/lib/ingest/upload";
import { usageOn } from "@/lib/ledger";
import { usd } from "@/lib/usage/pricing/money";
import { priceRow } from "@/lib/usage/pricing/price-book";
import { testLedgerOn } from "./support/ledger";
import { advised, jsonLines, message, record, times } from "./support/logs";
import { memoryStore } from "./support/memory-store";
import { holds } from "./support/properties";
import { playRuns } from "./support/runs";
import { pretendItIs } from "./support/sandbox";

async function inMemory(copiesPerWrite = undefined) {
  const store = memoryStore(copiesPerWrite);
  const { settings } = await openStoresAt(":memory:");
  const conversations = () => [...store.tables.conversations.values()];
  const rows = () => conversations().flatMap(({ records }) => records.flatMap((one) => one.rows));
  const reader = { values: async () => rows().map(({ kind }) => kind.model) };
  const start = () => testLedgerOn({ settings, usage: usageOn(reader, store, settings) });
  const ledger = start();
  await ledger.usage.catchUp();
  return {
    ...ledger,
    store,
    start,
    derived: () => Object.fromEntries(conversations().map(({ name, records }) => [name, records])),
    text: () => JSON.stringify(Object.values(store.tables).map((table) => [...table.values()])),
    async microdollars() {
      const book = await settings.priceBook();
      return Math.round(Number(usd(rows().reduce((sum, row) => sum + (priceRow(row, book).cost ?? 0n), 0n))) * 1e6);
    },
  };
}

async function holding(files) {
  const ledger = await inMemory();
  for (const file of files) await ledger.add(file);
  return ledger;
}

const size = fc.integer({ min: 1, max: 40 });
const step = fc.record({
  how: fc.constantFrom("new", "resume", "fork"),
  from: fc.nat(5),
  format: fc.constantFrom("json", "stream"),
  sizes: fc.array(size, { minLength: 1, maxLength: 3 }),
  consults: fc.boolean(),
  sideCall: fc.oneof(fc.constant(0), size),
});
const worlds = fc.array(step, { minLength: 1, maxLength: 5 }).chain((steps) => {
  const { outputs, transcripts, cost } = playRuns(steps);
  const files = [...outputs, ...transcripts];
  return fc.record({ cost: fc.constant(cost.all), files: fc.shuffledSubarray(files, { minLength: files.length }) });
});

test("what is derived depends on which logs are there, and not on their order, repeats or cuts into writes", () =>
  holds(60, worlds, async ({ files, cost }) => {
    const [apart, together] = [await holding([...files, files[0]]), await inMemory(10_000)];
    await together.add(files.toReversed().flat());
    expect(apart.derived()).toEqual(together.derived());
    expect(await apart.microdollars()).toBe(cost);
  }));

test("removing an import leaves what the others would have given", () =>
  holds(60, worlds, fc.nat(), async ({ files }, pick) => {
    const ledger = await holding(files);
    await ledger.usage.retract((pick % files.length) + 1);
    expect(ledger.derived()).toEqual((await holding(files.toSpliced(pick % files.length, 1))).derived());
  }));

const TWO_DAYS = 2 * 1440;
const JOBS = {
  removing: ({ usage }) => usage.retract(1),
  forgetting: ({ usage }) => usage.forget({ dimension: "user", value: "leaver", spared: [] }),
  pruning: ({ usage }) => usage.prune(Date.UTC(2026, 10, 3)),
};

test.each(Object.keys(JOBS))("%s that breaks off at any write is finished by the next process", async (name) => {
  async function prepared() {
    const ledger = await inMemory();
    const turn = (id) => record(advised(id), id < 6 ? id : TWO_DAYS + id, { conversation_id: `c${id >> 1}` });
    await ledger.add(times(10, turn), { defaults: { user: "leaver" } });
    await ledger.add([turn(9), turn(10)]);
    await ledger.settings.saveBudget({
      name: "b",
      monthly_usd: "1",
      max_truncation_percent: null,
      tz: "UTC",
      filter: ["user=leaver"],
    });
    return ledger;
  }
  const outcomeOf = async (ledger) => ({
    spend: await ledger.microdollars(),
    conversations: Object.keys(ledger.derived()).sort(),
    hasName: ledger.text().includes("leaver"),
    budgets: await ledger.settings.listBudgets(),
  });
  const whole = await prepared();
  const before = await outcomeOf(whole);
  await JOBS[name](whole);
  const after = await outcomeOf(whole);
  expect(after).not.toEqual(before);

  let writes = 1;
  for (; ; writes++) {
    const ledger = await prepared();
    ledger.store.writesLeft = writes;
    if (
      await JOBS[name](ledger).then(
        () => true,
        () => false,
      )
    )
      break;
    ledger.store.writesLeft = Number.POSITIVE_INFINITY;
    expect(await ledger.usage.unfinishedJobs()).toHaveLength(1);
    pretendItIs(Date.now() + 3_600_000);
    await ledger.start().usage.catchUp();
    expect([await outcomeOf(ledger), await ledger.usage.unfinishedJobs()]).toEqual([after, []]);
  }
  expect(writes).toBeGreaterThan(3);
});

const send = async (ledger, sender, log) =>
  importUpload(ledger.usage, Readable.from([Buffer.from(jsonLines(log))]), { sender }, "");

test("batches that arrive together share a commit, and each gets its own answer", async () => {
  const ledger = await inMemory(1000);
  const before = ledger.store.commits;
  const answers = await Promise.all(
    times(50, (id) =>
      send(
        ledger,
        `s${id}`,
        times(1 + (id % 2), (n) => record(message(`${id}-${n}`))),
      ),
    ),
  );
  expect(answers.map(({ responses_new }) => responses_new)).toEqual(times(50, (id) => 1 + (id % 2)));
  expect(ledger.store.commits - before).toBeLessThan(5);
});

test("no batch is acknowledged unless it is stored", async () => {
  const ledger = await inMemory(1000);
  ledger.store.writesLeft = 0;
  const answers = await Promise.allSettled(times(3, (id) => send(ledger, "app", [record(message(id))])));
  expect(answers.map(({ status }) => status)).toEqual(times(3, () => "rejected"));
});

test("a sender's write does not load a huge conversation, which is derived apart", async () => {
  const ledger = await inMemory(10_000);
  const turn = (id) => record(message(id), id, { conversation_id: "huge" });
  await ledger.add(times(1200, turn));
  const { write } = ledger.store;
  const loaded = [];
  ledger.store.write = (work) =>
    write((reader) =>
      work({ ...reader, loadGroups: (ids) => reader.loadGroups(ids).finally(() => loaded.push(...ids)) }),
    );
  expect(await send(ledger, "app", [turn(1199), turn(1200)])).toMatchObject({ responses_new: 1, responses_known: 1 });
  await ledger.usage.catchUp();
  expect([loaded, ledger.derived().huge.length]).toEqual([[], 1201]);
});
