import type { Readable } from "node:stream";
import { ACTIONS, type Act } from "@/lib/admin";
import type { Action } from "@/lib/admin/action";
import { LedgerError } from "@/lib/errors";
import { parseOptions } from "@/lib/options";
import { type Ask, type RawOptions, REPORTS } from "@/lib/reports";
import type { Report } from "@/lib/reports/report";
import { keepWorker } from "@/lib/rpc";
import type { AnalystThread } from "@/workers/analyst";
import { act, answer } from "@/workers/in-thread";
import type { WriterParent, WriterThread } from "@/workers/writer";

/** Decides where work runs. This thread serves every page, so it takes only what stays quick at any size. */
export class Engine {
  private readonly bodies = new Map<number, AsyncIterator<Buffer>>();
  private lastBodyId = 0;
  private sample: Promise<void> | undefined;
  private readonly analysts = {
    replay: keepWorker<AnalystThread>("analyst"),
    scan: keepWorker<AnalystThread>("analyst"),
  };
  private readonly writer = keepWorker<WriterThread>("writer", {
    nextChunk: (bodyId) => this.nextChunk(bodyId),
  } satisfies WriterParent);

  readonly ask: Ask = async (name, options) => {
    const report: Report = REPORTS[name];
    const thread = report.thread?.(parseOptions(report.options, options));
    if (options.data === "sample") await this.ensureSample();
    return thread ? JSON.parse(await this.analysts[thread].call().answer(name, options)) : answer(name, options);
  };

  readonly act: Act = (name, options) =>
    (ACTIONS[name] as Action).isHeavy ? (this.writer.call().act(name, options) as never) : act(name, options);

  importLogs(body: Readable, options: RawOptions, contentType: string) {
    return this.lend(body, (bodyId) => this.writer.call().importLogs(bodyId, options, contentType));
  }

  importBill(body: Readable, options: RawOptions) {
    return this.lend(body, (bodyId) => this.writer.call().importBill(bodyId, options));
  }

  stop() {
    return Promise.all([...Object.values(this.analysts), this.writer].map((worker) => worker.stop()));
  }

  private ensureSample() {
    this.sample ??= this.writer
      .call()
      .ensureSample()
      .catch((error) => {
        this.sample = undefined;
        throw error;
      });
    return this.sample;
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
