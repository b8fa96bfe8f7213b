import { randomUUID } from "node:crypto";
import { QUARTER_HOUR_MS } from "@/lib/calendar";
import { recordLine } from "@/lib/usage/copy";

/** While responses are being lost without pause, one note covers this long. */
const NOTE_EVERY_MS = 5000;

/** Turns lost responses into records, so that the ledger can show them beside every total that they could touch. */
export class Losses {
  private readonly byQuarterHour = new Map<number, number>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly send: (line: string) => void) {}

  add(count: number) {
    const time = Date.now() - (Date.now() % QUARTER_HOUR_MS);
    this.byQuarterHour.set(time, (this.byQuarterHour.get(time) ?? 0) + count);
    // The first is noted at once, so that even a process that is killed has said that something is missing.
    if (!this.timer) this.note();
  }

  note() {
    clearTimeout(this.timer);
    const losses = [...this.byQuarterHour];
    this.byQuarterHour.clear();
    this.timer = losses.length > 0 ? setTimeout(() => this.note(), NOTE_EVERY_MS).unref() : undefined;
    for (const [time, lost] of losses) this.send(recordLine({ kind: "loss", id: `lost_${randomUUID()}`, time, lost }));
  }
}
