// Removing, relabelling, forgetting, pruning and deriving again are each one visit to some groups, with steps before
// and after it. Every step can be done twice, so whoever finds a job that broke off simply runs it again.

import { setImmediate } from "node:timers/promises";
import { describeError, LedgerError } from "@/lib/errors";
import { withoutPaths } from "@/lib/ingest/private-names";
import { EVERYTHING } from "@/lib/query/selection";
import type { UsageReader } from "@/lib/query/usage-store";
import { DERIVE_VERSION } from "@/lib/usage/derive";
import { normalizeModelId } from "@/lib/usage/pricing/model-id";
import { addMarkerRules, changesToSettings, forgetInImports, forgetInReads, forgetInScores } from "./forgetting";
import { isAtWork } from "./imports";
import { dropEmptyImports, dropScoresOfPruned, olderThan } from "./pruning";
import type { EffectsByRead } from "./settle";
import { revisit } from "./settle";
import type { GroupFilter, GroupStore, Job, LedgerState, ReadFilter, Work } from "./store";
import type { Write, Writer } from "./write";

const GROUPS_AT_ONCE = 200_000;
const ROWS_AT_ONCE = 20_000;
/** A job that failed is left alone for this long, so that not every command waits for it to fail again. */
const RETRY_MS = 60_000;

export interface Help {
  /**
   * The value that is being forgotten. It is never stored, so a process that takes the job over must check every group.
   */
  value?: string;
  effects?: EffectsByRead;
  onProgress?(share: number): void;
}

interface Steps {
  /** Ends "Advisor Ledger could not finish …". */
  name: string;
  before?(): Promise<unknown>;
  groups(): Promise<GroupFilter> | GroupFilter;
  afterEachWrite?(write: Write): Promise<void>;
  after?(): Promise<unknown>;
}

/** Goes through a long list of rows, a write at a time. `change` resolves to the rows that it was given. */
async function inPages(
  writer: Writer,
  change: (write: Write, page: { after: number; limit: number }) => Promise<{ id: number }[]>,
) {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const page: { after: number; limit: number } = { after, limit: ROWS_AT_ONCE };
    after = (await writer.write((write) => change(write, page))).at(-1)?.id;
  }
}

export class Jobs {
  constructor(
    private readonly writer: Writer,
    private readonly usage: UsageReader,
  ) {}

  /** Notes a job in a write. Run it once that write is stored. */
  note(write: Write, work: Work): Job {
    const job = { ...work, id: write.nextId(), after: 0, pid: process.pid, heartbeatAt: Date.now() };
    write.state.jobs.push(job);
    return job;
  }

  /** True if no process is working on the job: its process is gone, or it failed at least RETRY_MS ago. */
  isAbandoned({ pid, heartbeatAt, error }: Job) {
    return error ? Date.now() - heartbeatAt >= RETRY_MS : !isAtWork(pid, heartbeatAt);
  }

  describe(job: Job) {
    return { kind: job.kind, name: this.stepsOf(job, {}).name, error: job.error ?? null };
  }

  async run(job: Job, help: Help = {}) {
    const steps = this.stepsOf(job, help);
    try {
      await this.update(job, { error: undefined });
      await steps.before?.();
      await this.visit(job, steps, help);
      await steps.after?.();
      await this.writer.write(({ state }) => {
        state.jobs = state.jobs.filter(({ id }) => id !== job.id);
        if (job.kind === "derive" && !job.models) state.deriveVersion = DERIVE_VERSION;
      });
    } catch (thrown) {
      const { code, message } = describeError(thrown);
      // Where even this cannot be written, the stopped heartbeat shows that nobody is at the job.
      await this.update(job, { error: withoutPaths(message) }).catch(() => {});
      throw new LedgerError(
        code,
        `Advisor Ledger could not finish ${steps.name}, and will try again by itself. ${message}`,
      );
    }
  }

  private update(job: Job, changes: Partial<Job>) {
    return this.writer.write((write) => void this.claim(write, job, changes));
  }

  /** Marks the job as this process's and renews its heartbeat. Undefined where another process has finished it. */
  private claim({ state }: Write, { id }: Job, changes: Partial<Job> = {}) {
    const noted = state.jobs.find((one) => one.id === id);
    return noted && Object.assign(noted, { pid: process.pid, heartbeatAt: Date.now() }, changes);
  }

  private async visit(job: Job, steps: Steps, { effects, onProgress }: Help) {
    const { writer } = this;
    const filter = await steps.groups();
    for (let after = job.after; ; ) {
      const ids = await writer.store.read((reader) => reader.findGroups(filter, after, GROUPS_AT_ONCE));
      for await (const some of inWrites(writer.store, ids)) {
        const last = some.at(-1) as number;
        const share = await writer.write(async (write) => {
          const noted = this.claim(write, job);
          if (!noted || noted.after >= last) return undefined;
          await revisit(write, some, effects);
          await steps.afterEachWrite?.(write);
          noted.after = last;
          return ids.length < GROUPS_AT_ONCE && last === ids.at(-1) ? 1 : Math.min(1, last / job.id);
        });
        if (share) onProgress?.(share);
        // Other writers of this thread get their turn.
        await setImmediate();
      }
      if (ids.length < GROUPS_AT_ONCE) return;
      after = ids.at(-1) as number;
    }
  }

  private stepsOf(job: Job, { value }: Help): Steps {
    const { writer } = this;
    const { store } = writer;
    const readIds = async (filter: ReadFilter) =>
      (await store.read((reader) => reader.findReads(filter))).map(({ id }) => id);

    switch (job.kind) {
      case "relabel":
        return { name: "correcting an import's labels", groups: () => ({ readIds: job.readIds }) };
      case "remove": {
        const { importId } = job;
        return {
          name: `removing import ${importId}`,
          groups: async () => ({ readIds: await readIds({ importId }) }),
          async after() {
            await inPages(writer, async ({ reader, changes }, page) => {
              changes.droppedScores = await reader.findScores({ importId, ...page });
              return changes.droppedScores;
            });
            await writer.write(async ({ reader, changes }) => {
              changes.droppedReads = await reader.findReads({ importId });
              changes.droppedImports = [importId];
            });
            await store.sweep(false);
          },
        };
      }
      case "forget": {
        const text = value && JSON.stringify(value).slice(1, -1);
        const forgotten = () => writer.read((write) => write.forgotten);
        return {
          name: "forgetting a name",
          // While some rows have the name and others its marker, a team's rule must find both.
          before: async () => addMarkerRules(writer.settings, await forgotten()),
          groups: async () => (text ? { text, readIds: await readIds({ text }) } : {}),
          async after() {
            await inPages(writer, (write, page) => forgetInReads(write, { text, ...page }));
            await inPages(writer, forgetInScores);
            await writer.write(forgetInImports);
            for (const { apply } of await changesToSettings(writer.settings, await forgotten(), value)) await apply();
            await store.sweep(true);
          },
        };
      }
      case "prune":
        return {
          name: "pruning",
          groups: () => store.read(async ({ state }) => ({ selection: olderThan(state.prunedBefore as number) })),
          afterEachWrite: dropScoresOfPruned,
          after: () => writer.write(dropEmptyImports).then(() => store.sweep(true)),
        };
      case "derive": {
        const { models } = job;
        if (!models) {
          const hasNotBegun = ({ jobs }: LedgerState) => jobs.some(({ id, after }) => id === job.id && after === 0);
          return {
            name: "bringing the store up to date",
            before: () => store.clearDerived(hasNotBegun),
            groups: () => ({}),
          };
        }
        return {
          name: "applying a new price",
          groups: async () => {
            const values = (await this.usage.values("model")).filter((logged) =>
              models.includes(normalizeModelId(logged)),
            );
            return { selection: { ...EVERYTHING, where: [{ dimension: "model", values }] } };
          },
        };
      }
    }
  }
}

/** Cuts a list of groups into those of one write each. */
export async function* inWrites(store: GroupStore, ids: number[]) {
  for (let start = 0; start < ids.length; start += store.copiesPerWrite) {
    const page = ids.slice(start, start + store.copiesPerWrite);
    const sizes = await store.read((reader) => reader.countCopies(page));
    let [some, copies] = [[] as number[], 0];
    for (const id of page) {
      some.push(id);
      copies += sizes.get(id) ?? 0;
      if (copies < store.copiesPerWrite) continue;
      yield some;
      [some, copies] = [[], 0];
    }
    if (some.length > 0) yield some;
  }
}
