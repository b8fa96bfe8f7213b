import * as z from "zod";
import { manyTexts, onOrOff } from "@/lib/options";
import { withMaker } from "@/lib/usage/pricing/model-id";
import type { ImportDefaults } from "@/lib/usage/record";
import { Rejection, readLabel, readTags } from "./parts/fields";
import { readTime } from "./parts/time";

/** Options obey the same rules as the logged values that they stand in for. */
function asLogged<Input, Output>(read: (input: Input) => Output) {
  return (input: Input, context: z.RefinementCtx<Input>) => {
    try {
      return read(input);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      context.addIssue(error.message);
      return z.NEVER;
    }
  };
}

export const label = z.string().transform(asLogged((text) => readLabel(text, "It")));

function tagsFrom(pairs: string[]) {
  const entries = pairs.map((pair) => {
    const [, key, value] = /^([^=]*\S[^=]*)=(.*\S.*)$/s.exec(pair) ?? [];
    if (!key) throw new Rejection(`"${pair}" is not KEY=VALUE.`);
    return [key, value];
  });
  return readTags(Object.fromEntries(entries));
}

export const defaultOptions = z.object({
  tag: manyTexts
    .transform(asLogged(tagsFrom))
    .optional()
    .describe("KEY=VALUE, for records without that tag. Repeatable."),
  model: label
    .transform((name) => name && withMaker(name))
    .optional()
    .describe("The executor, for records that name none."),
  at: z
    .string()
    .transform(asLogged((text) => readTime(text, `"${text}"`)?.time))
    .optional()
    .describe("The time, for records that have none."),
  correct_time: onOrOff
    .optional()
    .describe("The time corrects that of equal records without an id, which otherwise count again."),
  conversation: label.optional().describe("The conversation, for records that name none."),
  user: label.optional().describe("The person, for records that name none."),
});

export function defaultsFrom({
  tag,
  model,
  at,
  correct_time,
  conversation,
  user,
}: z.output<typeof defaultOptions>): ImportDefaults | undefined {
  return tag || model || at || conversation || user
    ? { time: at, corrects_time: (Boolean(at) && correct_time) || undefined, model, conversation, user, tags: tag }
    : undefined;
}
