import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openTestLedger } from "../support/ledger";
import { SECRET } from "../support/logs";
import { createSandbox } from "../support/processes";
import { standIn, totalServed } from "../support/stand-in";
import { runClaudeCode } from "./programs";

describe.each([["stream-json", "--verbose"], ["json"]])("Claude Code with %s output", (format, ...flags) => {
  const box = createSandbox();
  const transcripts = [join(box.folder, ".claude", "projects")];
  const outputs = [];
  let served = totalServed([]);
  let servedBeforeFork = served;
  afterAll(box.remove);

  beforeAll(async () => {
    const api = await standIn(box);
    async function run(prompt, ...args) {
      const env = { ANTHROPIC_BASE_URL: api.url };
      const printed = await runClaudeCode(
        box,
        env,
        `${SECRET} ${prompt}`,
        "--output-format",
        format,
        ...flags,
        ...args,
      );
      outputs.push(box.write(`outputs/${outputs.length}.jsonl`, printed));
      return JSON.parse(printed.trim().split("\n").at(-1)).session_id;
    }
    const session = await run("DO=consult");
    await run("DO=overrun", "--resume", session);
    await run("DO=delegate");
    servedBeforeFork = totalServed(api.served);
    expect(await run("DO=consult", "--resume", session, "--fork-session")).not.toBe(session);
    served = totalServed(api.served);
    expect(served).toMatchObject({ advisor_calls: 5, truncated_calls: 1 });
  });

  async function ledgerOf(...imports) {
    const ledger = await openTestLedger();
    for (const paths of imports) expect((await ledger.addPaths(paths)).rejected).toEqual([]);
    return ledger;
  }

  test("its outputs alone cost what was served", async () => {
    // A fork's plain output does not show what it was forked from, so alone it can only be an upper bound.
    const [paths, { cost_usd }] = format === "json" ? [outputs.slice(0, -1), servedBeforeFork] : [outputs, served];
    expect(await (await ledgerOf(paths)).total()).toMatchObject({ cost_usd });
    const all = await (await ledgerOf(outputs)).total();
    const excess = Number(all.cost_usd) - Number(served.cost_usd);
    expect(excess).toBeGreaterThanOrEqual(0);
    expect(excess).toBeLessThanOrEqual(Number(all.may_repeat_usd));
  });

  test.each([
    ["its transcripts alone", [transcripts]],
    ["its outputs and then its transcripts", [outputs, transcripts]],
    ["its transcripts and then its outputs", [transcripts, outputs]],
  ])("%s are what was served", async (_, imports) => {
    const ledger = await ledgerOf(...imports);
    expect(await ledger.total()).toMatchObject(served);
    expect(await ledger.total({ filter: "agent=subagent" })).toMatchObject({ responses: 1, advisor_calls: 1 });
  });
});
