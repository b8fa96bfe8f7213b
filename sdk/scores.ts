import { format, parse } from "node:path";
import { Rejection } from "@/lib/ingest/parts/fields";
import { readScore, type ScoreFields, scoreLine } from "@/lib/ingest/scores/score";
import { Outbox } from "./outbox";

/** Scores have a file of their own beside the log: usage.jsonl has usage.scores.jsonl. */
export const scoresFileOf = (log: string) => format({ ...parse(log), base: undefined, ext: ".scores.jsonl" });

/** Checks scores and sends them, as the recorder does responses. It never throws. */
export class ScoreOutbox extends Outbox {
  take(fields: ScoreFields) {
    try {
      this.add(scoreLine(readScore(fields)));
    } catch (error) {
      this.onDrop(1, `a score could not be read${error instanceof Rejection ? `: ${error.message}` : ""}`);
    }
  }
}
