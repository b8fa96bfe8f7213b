import { createHash } from "node:crypto";
import { Rejection, readLabel } from "@/lib/ingest/parts/fields";
import { columnName } from "@/lib/ingest/sheet";
import type { Score } from "@/lib/usage/score";

export const DEFAULT_SCORE_NAME = "success";
export const SCORE_NAME_LENGTH = 64;

const FIELDS = ["conversation_id", "passed", "score", "name", "task"] as const;
export type ScoreField = (typeof FIELDS)[number];
export type ScoreFields = Partial<Record<ScoreField, unknown>>;

const FIELD_BY_NAME = new Map<string, ScoreField>([
  ...FIELDS.map((field) => [field, field] as const),
  ["conversationid", "conversation_id"],
  ["task_id", "task"],
]);

export const fieldNamed = (name: string) => FIELD_BY_NAME.get(columnName(name));

// A spreadsheet saves true and false in its own language.
const PASSED =
  /^(?:true|t|yes|y|pass|passed|wahr|vrai|verdadero|verdadeiro|vero|waar|sant|sann|sand|tosi|prawda|pravda|igaz|истина)$/i;
const FAILED =
  /^(?:false|f|no|n|fail|failed|falsch|faux|falso|onwaar|falskt|usann|falsk|epätosi|fałsz|nepravda|hamis|ложь)$/i;
/** No score reaches a thousand, so a comma can only be a decimal mark. */
const NUMBER = /^([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(%?)$/i;
const SCIENTIFIC = /^(\d)(?:[.,](\d+))?E\+(\d+)$/;
const WHOLE_WITH_DECIMALS = /^\d+[.,]0+$/;
const NO_VALUE = /^(?:nan|null|none|#?n\/a|#[a-z/0]+[!?])$/i;
const TASK_DIGEST = /^task:[0-9a-f]{24}$/;

const isBlank = (value: unknown) =>
  value === undefined || value === null || (typeof value === "string" && !value.trim());

function numberIn(value: unknown): number {
  if (typeof value === "number" || typeof value === "boolean") return Number(value);
  const text = typeof value === "string" ? value.trim().normalize("NFKC") : "";
  const [, digits, percentSign] = NUMBER.exec(text) ?? [];
  if (digits) return Number(digits.replace(",", ".")) / (percentSign ? 100 : 1);
  return PASSED.test(text) ? 1 : FAILED.test(text) ? 0 : Number.NaN;
}

function readValue({ passed, score }: ScoreFields): number {
  const [outcome, grade] = [passed, score].map((value) => (isBlank(value) ? undefined : numberIn(value)));
  if (outcome !== undefined && outcome !== 0 && outcome !== 1)
    throw new Rejection("passed is neither true nor false. A number from 0 to 1 goes under score.");
  if (grade !== undefined && !(grade >= 0 && grade <= 1))
    throw new Rejection("score is not a number from 0 to 1. Divide a score on another scale by its maximum.");
  const value = outcome ?? grade;
  if (value === undefined) throw new Rejection("It has neither passed nor score.");
  if (value !== (grade ?? value))
    throw new Rejection("passed and score disagree. Give one of them, or two rows with a name each.");
  return value;
}

function readId(value: unknown, field: string, maxLength?: number) {
  if (typeof value === "object" && value !== null) throw new Rejection(`${field} is neither text nor a number.`);
  const id = readLabel(value, field, maxLength);
  const [, first, decimals = "", exponent] = SCIENTIFIC.exec(id ?? "") ?? [];
  if (!first) return id;
  if (Number(exponent) > decimals.length)
    throw new Rejection(`A spreadsheet has rounded ${field} as if it were a number. Format that column as text.`);
  return String(Number(`${first}.${decimals}e${exponent}`));
}

/** A task may be given as its whole prompt, and only equality matters, so a digest is all that is kept or sent. */
function readTask(value: unknown): string | null {
  const task = readId(value, "task", Infinity)?.normalize("NFKC");
  // Conversations that only share the lack of a task must not be paired.
  if (task === undefined || NO_VALUE.test(task)) return null;
  if (TASK_DIGEST.test(task)) return task;
  const plain = WHOLE_WITH_DECIMALS.test(task) ? task.replace(/[.,].*/, "") : task;
  return `task:${createHash("sha256").update(plain).digest("hex").slice(0, 24)}`;
}

export function readScore(fields: ScoreFields, defaultName = DEFAULT_SCORE_NAME): Score {
  const conversation = readId(fields.conversation_id, "conversation_id");
  if (!conversation) throw new Rejection("It has no conversation_id.");
  return {
    conversation,
    name: readId(fields.name, "name", SCORE_NAME_LENGTH) ?? defaultName,
    value: readValue(fields),
    task: readTask(fields.task),
  };
}

/** A score as a line of JSON that an import of scores reads back. */
export const scoreLine = ({ conversation, name, value, task }: Score) =>
  `${JSON.stringify({ conversation_id: conversation, name, score: value, task: task ?? undefined })}\n`;
