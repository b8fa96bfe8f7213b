import * as z from "zod";
import { counted, sentences } from "@/lib/format";
import { filters } from "@/lib/query/query";
import { TEAM_TAG } from "@/lib/usage/dimensions";
import { canBeForgotten } from "@/lib/usage/forgotten";
import { defineAction } from "./action";

const label = z
  .string("It is missing.")
  .transform((text): string | string[] => text.replace(/\s*=\s*/, "=").trim())
  .pipe(filters)
  .refine(
    (given) => given.every(({ name, value }) => canBeForgotten(name) && value),
    "Name one value of user, team, project, branch or tag:KEY, as in user=NAME.",
  )
  .transform(([one]) => ({ dimension: one?.name === "team" ? TEAM_TAG : (one?.name ?? ""), value: one?.value ?? "" }));

export const forget = defineAction({
  summary: "Remove one value of a label from the store and from later imports. The spend stays. It cannot be undone.",
  options: z.object({ label: label.describe("DIMENSION=VALUE, such as user=NAME or tag:customer=NAME.") }),
  isHeavy: true,
  async run({ usage, settings, eraseDeletedText }, { label: { dimension, value } }) {
    const { forgotten, wasLogged, alsoIn: logged } = await usage.forget(dimension, value);
    const { rules, tokens, budgets } = await settings.forget(dimension, value, forgotten);
    await eraseDeletedText();
    const holdsIt = (text: string | null) => text !== null && forgotten.scrubbed(text) !== text;
    const inRules = (await settings.listTeamRules()).flatMap((rule) => [
      ...(holdsIt(rule.team) ? ["team"] : []),
      ...(holdsIt(rule.value) ? [rule.dimension] : []),
    ]);
    const alsoIn = [...new Set([...logged, ...inRules])];
    const message = sentences(
      wasLogged
        ? "It is forgotten, and its spend stays. Later imports will drop it."
        : "No stored response has this value, so check its spelling. Later imports will drop it.",
      rules > 0 && `It was taken out of ${counted(rules, "team rule")}.`,
      tokens.length > 0 && `These tokens were made for it, and work until you revoke them: ${tokens.join(", ")}.`,
      budgets > 0 && `${counted(budgets, "budget")} that covered only it ${budgets === 1 ? "was" : "were"} removed.`,
      alsoIn.length > 0 && `The same text is still in values of ${alsoIn.join(", ")}.`,
    );
    return { message, was_logged: wasLogged, also_in: alsoIn };
  },
});
