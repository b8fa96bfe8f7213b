import * as z from "zod";
import { listed } from "@/lib/format";
import { TOOL_NAME } from "@/lib/ingest/parts/message";
import { manyTexts } from "@/lib/options";
import { DEFAULT_WRITE_TOOLS } from "@/lib/usage/tools";
import { defineAction } from "./action";

const MOST_TOOLS = 200;

export const setWriteTools = defineAction({
  summary: "Say which tools write, for judging whether the advisor is consulted in time. With none, the usual ones do.",
  options: z.object({
    tools: manyTexts
      .transform((texts) => [...new Set(texts.flatMap((text) => text.split(/[\s,]+/)).filter(Boolean))])
      .refine(
        (tools) => tools.every((tool) => TOOL_NAME.test(tool)),
        "A tool's name has letters, digits, _ and - only.",
      )
      .refine((tools) => tools.length <= MOST_TOOLS, `There are more than ${MOST_TOOLS}.`)
      .prefault([])
      .describe("Their names, with commas between."),
  }),
  async run({ settings }, { tools }) {
    await settings.saveWriteTools(tools.length > 0 ? tools : undefined);
    return { message: `These tools now count as writes: ${listed(tools.length > 0 ? tools : DEFAULT_WRITE_TOOLS)}.` };
  },
});
