import type { Readable } from "node:stream";
import { ACTIONS, type Act } from "@/lib/admin";
import type { Action } from "@/lib/admin/action";
import type { SenderToken } from "@/lib/admin/budgets/headroom";
import { utcDay } from "@/lib/calendar";
import { getOrCreate } from "@/lib/collections";
import { LedgerError } from "@/lib/errors";
import type { ExportForm } from "@/lib/ingest/telemetry";
import { KeptAnswers } from "@/lib/kept-answers";
import type { Only } from "@/lib/query/limited";
import type { Actor } from "@/lib/query/settings-store";
import { type Ask, type RawOptions, REPORTS, type ReportName } from "@/lib/reports";
import type { Report } from "@/lib/reports/report";
import { keepWorker } from "@/lib/rpc";
import type { AnalystThread } from "@/workers/analyst";
import type { WriterParent, WriterThread } from "@/workers/writer";

export type Freshness = "exact" | "recent";

const threadOf = (name: ReportName) => (REPORTS[name] as Report).thread?.() ?? "quick";

/** Decides which thread does a piece of work. This one serves every request, so it does none itself. */
export class Engine {
  private readonly bodies = new Map<number, AsyncIterator<Buffer>>();
  private lastBodyId = 0;
  private lastExportId = 0;
  private readonly sampleByDay = new Map<string, Promise<void>>();
  private readonly replays = new KeptAnswers();
  private readonly scans = new Map<string, Promise<string>>();
  private readonly analysts = {
    quick: keepWorker<AnalystThread>("analyst"),
    replay: keepWorker<AnalystThread>("analyst"),
    scan: keepWorker<AnalystThread>("analyst"),
  };
  private readonly writer = keepWorker<WriterThread>("writer", {
    nextChunk: (bodyId) => this.nextChunk(bodyId),
  } satisfies WriterParent);

  /** `only` has no default, so that no caller can leave a reader's limit out by mistake. */
  asking =
    (only: Only, freshness: Freshness = "exact"): Ask =>
    async (name, options) =>
      JSON.parse(await this.json(name, options, only, freshness));

  acting =
    (actor: Actor): Act =>
    async (name, options) => {
      if (!(ACTIONS[name] as Action).isHeavy) return this.analysts.quick.call().act(name, options, actor) as never;
      const result = await this.writer.call().act(name, options, actor);
      this.replays.clear();
      return result as never;
    };

  /** For a change that is no action, such as an upload. */
  noteChange = (actor: Actor, action: string, details: object) => this.writer.call().noteChange(actor, action, details);

  /** Starts the threads that answer reports and has them open the store, so that the first page does not wait for it. */
  warmUp() {
    return Promise.all(Object.values(this.analysts).map((analyst) => analyst.call().open()));
  }

  /** A report's answer as JSON. Only replays are kept, since other answers can depend on settings and the clock. */
  async json(name: ReportName, options: RawOptions, only: Only, freshness: Freshness = "exact"): Promise<string> {
    const dataSet = await this.dataSetFor(options);
    const thread = threadOf(name);
    const run = () => this.analysts[thread].call().json(name, options, only);
    if (thread === "quick") return run();
    const { revision, settings } = await this.analysts.quick.call().revision(dataSet);
    const question = JSON.stringify([name, only, settings, Object.entries(options).sort()]);
    if (thread === "replay") return this.replays[freshness](question, revision, run);
    const key = revision + question;
    return getOrCreate(this.scans, key, () => run().finally(() => this.scans.delete(key)));
  }

  async csvPage(name: ReportName, table: string, options: RawOptions, only: Only) {
    await this.dataSetFor(options);
    return this.analysts[threadOf(name)].call().csvPage(name, table, options, only);
  }

  /** Pulled a chunk at a time, so that a slow reader holds no memory and other scans get their turns. */
  async *exportChunks(options: RawOptions, only: Only): AsyncGenerator<string> {
    await this.dataSetFor(options);
    const id = ++this.lastExportId;
    const analyst = this.analysts.scan.call();
    await analyst.beginExport(id, options, only);
    try {
      for (let next = await analyst.nextOfExport(id); !next.done; next = await analyst.nextOfExport(id))
        yield next.value;
    } finally {
      await analyst.endExport(id);
    }
  }

  importLogs(body: Readable, options: RawOptions, contentType: string, tokenUser?: string | null) {
    return this.importing(body, options, (bodyId) =>
      this.writer.call().importLogs(bodyId, options, contentType, tokenUser),
    );
  }

  importScores(body: Readable, options: RawOptions) {
    return this.importing(body, options, (bodyId) => this.writer.call().importScores(bodyId, options));
  }

  importTelemetry(body: Readable, form: ExportForm, tokenUser?: string | null) {
    return this.lend(body, (bodyId) => this.writer.call().importTelemetry(bodyId, form, tokenUser));
  }

  headroom(options: RawOptions, token: SenderToken) {
    return this.analysts.quick.call().headroom(options, token);
  }

  importBill(body: Readable, options: RawOptions) {
    return this.lend(body, (bodyId) => this.writer.call().importBill(bodyId, options));
  }

  importTeams(body: Readable) {
    return this.importing(body, {}, (bodyId) => this.writer.call().importTeams(bodyId));
  }

  stop() {
    return Promise.all([...Object.values(this.analysts), this.writer].map((worker) => worker.stop()));
  }

  /** The sample is made when it is first asked for on a day. */
  private async dataSetFor({ data }: RawOptions) {
    if (data !== "sample") return "ledger";
    const day = utcDay(Date.now());
    await getOrCreate(this.sampleByDay, day, () =>
      this.writer
        .call()
        .ensureSample()
        .catch((error) => {
          this.sampleByDay.delete(day);
          throw error;
        }),
    );
    return data;
  }

  private async importing<Result>(body: Readable, { sender }: RawOptions, read: (bodyId: number) => Promise<Result>) {
    try {
      return await this.lend(body, read);
    } finally {
      // Whoever uploads a file looks for it at once. Live batches never stop, so they leave the kept answers alone.
      if (!sender) this.replays.clear();
    }
  }

  private async lend<Result>(body: Readable, read: (bodyId: number) => Promise<Result>): Promise<Result> {
    const bodyId = ++this.lastBodyId;
    const chunks = body.iterator({ destroyOnReturn: false });
    this.bodies.set(bodyId, chunks);
    try {
      return await read(bodyId);
    } finally {
      this.bodies.delete(bodyId);
      // A sender reads no answer until it has sent all, so what a refusal left unread is let through.
      void chunks.return?.().then(() => body.resume());
    }
  }

  private async nextChunk(bodyId: number) {
    try {
      return (await this.bodies.get(bodyId)?.next())?.value ?? null;
    } catch {
      throw new LedgerError("invalid_request", "The upload broke off. Send it again: nothing will be counted twice.");
    }
  }
}
