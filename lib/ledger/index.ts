// The write path that all stores share: importing, linking, deriving, removing, forgetting and pruning.

import { addDays, utcDay } from "@/lib/calendar";
import { groupBy } from "@/lib/collections";
import type { SettingsStore } from "@/lib/query/settings-store";
import type { UsageReader, UsageStore, ValueToForget } from "@/lib/query/usage-store";
import { DERIVE_VERSION, derivationPrices } from "@/lib/usage/derive";
import { Forgotten, SPARED } from "@/lib/usage/forgotten";
import { findResponse } from "./find-response";
import { changesToSettings, isInLogs } from "./forgetting";
import { ImportWriter } from "./import-writer";
import { importsFor, withStatus } from "./imports";
import type { Help } from "./jobs";
import { inWrites, Jobs } from "./jobs";
import { LiveWriter } from "./live";
import { familiesIn, isPrunedAt, keepFrom, olderThan } from "./pruning";
import { deriveWaiting } from "./settle";
import type { GroupStore, ImportFilter, Job, Work } from "./store";
import type { Write } from "./write";
import { Writer } from "./write";

const ALL = Number.MAX_SAFE_INTEGER;

/** What the state shows to be due: a new version of the rules, new prices, or another day of retention. */
async function workDue({ state, book }: Write, settings: SettingsStore) {
  const prices = derivationPrices(book);
  const models = Object.keys({ ...prices, ...state.prices }).filter((id) => prices[id] !== state.prices?.[id]);
  const isOutdated = state.deriveVersion !== DERIVE_VERSION;
  const days = await settings.readRetention();
  const keptFrom = days && Date.parse(addDays(utcDay(Date.now()), -days));
  return {
    prices,
    models,
    needsDeriving: isOutdated && !state.jobs.some(derivesAll),
    pruneBefore: keptFrom && keptFrom > (state.prunedBefore ?? 0) ? keptFrom : undefined,
  };
}

const derivesAll = (job: Job) => job.kind === "derive" && !job.models;

export function usageOn(reader: UsageReader, store: GroupStore, settings: SettingsStore): UsageStore {
  const writer = new Writer(store, settings);
  const jobs = new Jobs(writer, reader);
  const live = new LiveWriter(writer);
  const readState = () => store.read(async ({ state }) => state);
  /** Jobs that this ledger began and has not finished. It may retry them without waiting for them to look abandoned. */
  const failed = new Set<number>();
  let isCurrent = false;

  async function run(job: Job, help?: Help) {
    failed.add(job.id);
    await jobs.run(job, help);
    failed.delete(job.id);
  }

  /** Notes the jobs that are due, and resolves to them. */
  async function noteDue(): Promise<Job[]> {
    const due = await writer.read((write) => workDue(write, settings));
    if (!due.needsDeriving && due.models.length === 0 && !due.pruneBefore) return [];
    return writer.write(async (write) => {
      const { prices, models, needsDeriving, pruneBefore } = await workDue(write, settings);
      const { state } = write;
      const works: Work[] = [];
      if (needsDeriving && state.lastImportId === 0) state.deriveVersion = DERIVE_VERSION;
      else if (needsDeriving) works.push({ kind: "derive" });
      else if (models.length > 0 && state.lastImportId > 0) works.push({ kind: "derive", models });
      if (pruneBefore) works.push({ kind: "prune" });
      if (pruneBefore) keepFrom(state, pruneBefore);
      state.prices = prices;
      return works.map((work) => jobs.note(write, work));
    });
  }

  /** No figure is right until everything is derived by this version's rules, so any process that needs one helps. */
  async function deriveIfOutdated(onProgress?: (share: number) => void) {
    if (isCurrent) return;
    if ((await readState()).deriveVersion !== DERIVE_VERSION) {
      for (const job of await noteDue()) failed.add(job.id);
      for (const job of (await readState()).jobs.filter(derivesAll)) await run(job, { onProgress });
    }
    isCurrent = true;
  }

  async function catchUp() {
    await deriveIfOutdated();
    const noted = new Set((await noteDue()).map(({ id }) => id));
    const state = await readState();
    const errors: unknown[] = [];
    for (const job of state.jobs) {
      const isOwn = noted.has(job.id) || (failed.has(job.id) && !job.error);
      if (isOwn || jobs.isAbandoned(job)) await run(job).catch((error) => errors.push(error));
    }
    for (const [groupId, { importId }] of Object.entries(state.waiting))
      if (!importId || (await findImports({ ids: [importId] }))[0]?.status !== "running")
        await deriveWaiting(writer, Number(groupId));
    await store.refresh();
    if (errors.length > 0) throw errors[0];
  }

  /** Runs a new job, after any that broke off, since the user may be asking for the same thing again. */
  async function start(note: (write: Write) => Promise<Work> | Work, help?: Help) {
    await deriveIfOutdated();
    const { id } = await writer.write(async (write) => jobs.note(write, await note(write)));
    for (const job of (await readState()).jobs) {
      if (job.id === id) await run(job, help);
      // An earlier job that fails again keeps its own error, and does not hold this one up.
      else if (job.error || failed.has(job.id) || jobs.isAbandoned(job)) await run(job).catch(() => {});
    }
  }

  const findImports = async (filter: ImportFilter) =>
    (await store.read((one) => one.findImports(filter))).map(withStatus);

  function entriesFor({ dimension, value, spared }: ValueToForget, salt: string) {
    const hasher = new Forgotten(salt, []);
    return [
      { dimension, marker: hasher.markerOf(value) },
      ...spared.map((name) => ({ dimension: SPARED, marker: hasher.markerOf(name) })),
    ];
  }

  return {
    ...reader,
    catchUp,
    deriveIfOutdated,
    findImports: (ids) => findImports({ ids }),
    imports: async ({ after, limit }) =>
      (await findImports({ before: after?.[0] ?? ALL, limit })).map((row) => ({ ...row, cursor: [row.id] })),
    findResponse: (id) => deriveIfOutdated().then(() => writer.read((write) => findResponse(write, id))),
    forgotten: () => writer.read(({ forgotten }) => forgotten),
    unfinishedJobs: async () => (await readState()).jobs.map((job) => jobs.describe(job)),
    keptFrom: async () => (await readState()).prunedBefore ?? null,
    receive: (batch) => deriveIfOutdated().then(() => live.receive(batch)),

    async beginImport(heading) {
      await deriveIfOutdated();
      const [row] = await writer.write(async (write) => {
        write.changes.imports = await importsFor(write, [heading]);
        return write.changes.imports;
      });
      return new ImportWriter(writer, jobs, row?.id as number, heading);
    },

    retract: (importId) =>
      start(async (write) => {
        // The sender's next batch begins another import.
        write.changes.imports = (await write.reader.findImports({ ids: [importId] })).map((row) => ({
          ...row,
          sender_day: null,
        }));
        write.state.latestDefaults = undefined;
        return { kind: "remove", importId };
      }),

    async previewForget(wanted) {
      const { salt } = await readState();
      const candidate = new Forgotten(salt, entriesFor(wanted, salt));
      const changes = await changesToSettings(settings, candidate, wanted.value);
      return {
        changes: changes.flatMap(({ text }) => text || []),
        isInSettings: changes.some(({ isExact }) => isExact),
        isInLogs: await writer.read((write) => isInLogs(write, candidate, wanted.value)),
      };
    },

    forget: (wanted) =>
      start(
        ({ state, changes }) => {
          changes.forgotten = entriesFor(wanted, state.salt);
          state.forgottenCount++;
          return { kind: "forget" };
        },
        { value: wanted.value },
      ),

    async *prunable(before) {
      await deriveIfOutdated();
      const ids = await store.read((one) => one.findGroups({ selection: olderThan(before) }, 0, ALL));
      for await (const some of inWrites(store, ids)) {
        const { conversations } = await store.read((one) => one.loadGroups(some));
        for (const own of groupBy(conversations, ({ groupId }) => groupId).values()) {
          const group = own.map(({ name, records }) => ({ name, known: true, records: records() }));
          for (const family of familiesIn(group)) if (isPrunedAt(family, before)) yield* family;
        }
      }
    },

    prune: (before) =>
      start(({ state }) => {
        keepFrom(state, before);
        return { kind: "prune" };
      }),
  };
}
