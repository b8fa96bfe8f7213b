import { format, parse } from "node:path";
import { Rejection } from "@/lib/ingest/parts/fields";
import { Refusal } from "@/lib/ingest/remote/post";
import { readScore, type ScoreFields, scoreLine } from "@/lib/ingest/scores/score";
import { Outbox, type Send } from "./outbox";

/** Scores have a file of their own beside the log: usage.jsonl has usage.scores.jsonl. */
export const scoresFileOf = (log: string) => format({ ...parse(log), base: undefined, ext: ".scores.jsonl" });

interface Settings {
  maxQueue?: number;
  flushMs?: number;
}

/** Checks scores and sends them, as the recorder does responses. It never throws. */
export class ScoreOutbox extends Outbox {
  constructor(
    send: Send,
    private readonly onDrop: (count: number, reason: string) => void,
    { maxQueue = 10_000, flushMs = 1000 }: Settings,
  ) {
    super({ send, isFinal: (error) => error instanceof Refusal, onDrop, maxQueue, flushMs });
  }

  take(fields: ScoreFields) {
    try {
      this.add(scoreLine(readScore(fields)));
    } catch (error) {
      this.onDrop(1, `a score could not be read${error instanceof Rejection ? `: ${error.message}` : ""}`);
    }
  }
}
