import { resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { TODAY } from "./support/processes";
import { sandbox } from "./support/sandbox";
import { tokenForOneOfTwoTeams } from "./support/tokens";

async function connect(box, flags, env = {}) {
  const client = new Client({ name: "test", version: "1" });
  const args = [resolve("bin/advisor-ledger.js"), "mcp", ...flags];
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args,
      env: { ADVISOR_LEDGER_DATA: box.data, TZ: "UTC", ...env },
    }),
  );
  onTestFinished(() => client.close());
  const call = (name, given = {}) => client.callTool({ name, arguments: given });
  return { client, call, ask: async (name, given) => JSON.parse((await call(name, given)).content[0].text) };
}

test("there are at most a dozen tools, each read-only, and each answer fits a prompt and has a link", async () => {
  const { client, call, ask } = await connect(sandbox(), ["--data", "sample"]);
  const { tools } = await client.listTools();
  expect(tools.length).toBeLessThanOrEqual(12);
  for (const { name, annotations } of tools) {
    const [{ text }] = (await call(name)).content;
    expect([name, annotations.readOnlyHint, text.length <= 8000]).toEqual([name, true, true]);
    expect(JSON.parse(text)).toMatchObject({ synthetic: true, link: expect.stringContaining("data=sample") });
    expect([name, text]).not.toEqual([name, expect.stringMatching(/\["\d+ more on the page"\]/)]);
  }
  expect((await ask("spend")).rows[0].change_usd).toBeNull();
  expect((await ask("spend", { filter: ["team=suport"] })).note).toContain("Nothing logged");
  expect((await ask("spend", { filter: ["team=support"] })).note).toBeUndefined();
  expect(await call("spend", { by: "bogus" })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("bogus") }],
  });
});

test("through a server the token's limit holds, and the link leads to the same figure", async () => {
  const box = sandbox({ now: TODAY });
  const token = await tokenForOneOfTwoTeams(box);
  const { ask } = await connect(box, ["--server", (await box.serve()).url], { ADVISOR_LEDGER_TOKEN: token });
  const { rows, link } = await ask("spend", { by: "team", from: "2026-11-01", to: "2026-11-30" });
  expect(rows).toMatchObject([{ team: "search", cost_usd: "0.081" }]);
  expect(await (await fetch(link, { headers: { authorization: `Bearer ${token}` } })).text()).toContain("$0.08");
});
