import * as z from "zod";
import { counted } from "@/lib/format";
import { manyTexts } from "@/lib/options";
import { defineAction, removed } from "./action";

const id = manyTexts
  .refine(
    (ids) => ids.length <= 1000 && ids.every((one) => /^[\da-f]{10}-[\w-]{1,100}$/.test(one)),
    "It is not the id of a step, as `recommend --json` gives it.",
  )
  .describe("The step's id.");

export const setAside = defineAction({
  summary: "Take a step out of its plan and the headline, with the reason.",
  options: z.object({
    id,
    reason: z
      .string("It is missing.")
      .trim()
      .min(1, "It is empty.")
      .max(200, "It is longer than 200 characters.")
      .describe("Why, for whoever reads the plan."),
  }),
  async run({ settings }, { id: ids, reason }) {
    await settings.saveSetAside(ids, reason);
    return { message: `Set ${counted(ids.length, "step")} aside.` };
  },
});

export const reopenStep = defineAction({
  summary: "Put a step that was set aside back in its plan.",
  options: z.object({ id }),
  async run({ settings }, { id: ids }) {
    const wasAside = (await settings.listSetAside()).some((one) => ids.includes(one.id));
    await settings.saveSetAside(ids, undefined);
    return removed(wasAside, "note that sets this step aside");
  },
});
