import { parse } from "csv-parse/sync";
import { afterAll, expect, test } from "vitest";
import * as z from "zod";
import { csvPage } from "@/lib/reports/csv";
import { ENDPOINTS } from "@/server/routes";
import { advised, jsonLines, record, times, transcriptLine } from "./support/logs";
import { createSandbox, TODAY } from "./support/processes";
import { addSample } from "./support/sample";
import { sandbox } from "./support/sandbox";

const box = createSandbox({ now: TODAY });
afterAll(box.remove);
await addSample(box);
const neighbour = await box.mock(() => ({ json: { data: [], has_more: false } }));
const { token } = await box.json("token", "create", "lead", "--scope", "admin");
const server = await box.serve([], { ANTHROPIC_ADMIN_KEY: "made-up", ANTHROPIC_BASE_URL: neighbour.url });
const api = (route, init = {}) => server.api(route, { token, ...init });
const { paths, components } = (await api("/openapi.json")).body;

const LOG = times(40, (id) => record(advised(id), id, { conversation_id: `c${id % 4}`, tags: { team: "search" } }));
const IDS = { "/imports/{id}": "1", "/responses/{id}": "msg_1", "/conversations/{id}": "c1" };

/** Every route that changes something, in an order in which each succeeds. */
const SETTING_UP = {
  "POST /imports": { body: `${jsonLines(LOG)}{"usage": torn\n` },
  "POST /scores": { body: "conversation_id,passed\nc1,true\nc2,false\n" },
  "POST /session": { json: { token } },
  "POST /tokens": { json: { name: "reader", scope: "read" } },
  "PUT /prices": { json: { model: "own-model", input: 1, cache_read: 0.1, output: 2 } },
  "PUT /teams": { json: { team: "ads", filter: "user=u1" } },
  "POST /teams": { body: "user,team\nu3,Ads\n" },
  "POST /teams/merge": { json: { team: "Ads", into: "ads" } },
  "PUT /subscriptions": { json: {} },
  "PUT /months": { json: { month: "2026-11" } },
  "POST /forget": { json: { label: "user=u2" } },
  "POST /prune": { json: { before: "2020-01-01" } },
  "PUT /retention": { json: { days: 3650 } },
  "PUT /set-aside": { json: { id: "0123456789-set_cap", reason: "Later" } },
  "PUT /write-tools": { json: { tools: "save" } },
  "PUT /discounts": { json: { percent: 10 } },
  "PUT /budgets": { json: { name: "all", monthly_usd: 5, on_limit: "stop" } },
  "POST /headroom": { json: { labels: [{ source: "api" }] } },
  "PUT /webhook": { json: { url: neighbour.url } },
  "POST /webhook/test": {},
  "PUT /webhook/digest": { json: { day: "friday" } },
  "POST /bill/fetch": { json: { from: "2026-11-01", to: "2026-11-01" } },
  "POST /bill": { body: "usage_date_utc,model,cost_usd,list_price_usd\n2026-11-02,Claude Opus 5,12.50,12.50\n" },
};
const TAKING_DOWN = {
  "DELETE /session": {},
  "DELETE /tokens": { query: "?name=reader" },
  "DELETE /prices": { query: "?model=own-model" },
  "DELETE /teams": { query: "?filter=user%3Du1" },
  "DELETE /subscriptions": {},
  "DELETE /months": { query: "?month=2026-11" },
  "DELETE /retention": {},
  "DELETE /set-aside": { query: "?id=0123456789-set_cap" },
  "DELETE /discounts": {},
  "DELETE /budgets": { query: "?name=all" },
  "DELETE /webhook": {},
  "DELETE /bill": {},
  "DELETE /imports/{id}": {},
};
const ON_AN_OPEN_SERVER = "POST /claude-code-history";

function expectToFit(method, path, body) {
  const { $ref } = paths[`/api/v1${path}`][method.toLowerCase()].responses[200].content["application/json"].schema;
  const schema = components.schemas[$ref.split("/").at(-1)];
  // Clients must put up with new fields, but here a field that the schema lacks is a fault.
  const closed = JSON.parse(JSON.stringify(schema), (_, part) =>
    part?.required?.length ? { additionalProperties: false, ...part } : part,
  );
  const own = body.by ? { ...body, rows: body.rows.map((row) => without(row, body.by)) } : body;
  expect([method, path, z.fromJSONSchema(closed).safeParse(own).error?.issues]).toEqual([method, path, undefined]);
}

const without = (row, names) => Object.fromEntries(Object.entries(row).filter(([name]) => !names.includes(name)));

async function call(route, { query = "", ...init }) {
  const [method, path] = route.split(" ");
  const { status, body } = await api(path.replace("{id}", IDS[path]) + (query || "?") + (NEEDED[path] ?? ""), {
    method,
    ...init,
  });
  expect([route, status, body.error?.message]).toEqual([route, 200, undefined]);
  expectToFit(method, path, body);
}

const READS = ENDPOINTS.filter(({ method, answer }) => method === "GET" && answer !== "export");
const NEEDED = { "/budgets/preview": "&name=x&daily_usd=0.01" };
const LISTS = READS.filter(({ path, options }) => options.shape.data && !IDS[path]);

test("the answer of every route fits its schema in the OpenAPI document", async () => {
  const writes = ENDPOINTS.filter(({ method }) => method !== "GET").map(({ method, path }) => `${method} ${path}`);
  expect([...Object.keys({ ...SETTING_UP, ...TAKING_DOWN }), ON_AN_OPEN_SERVER].sort()).toEqual(writes.sort());
  for (const { path } of LISTS) await call(`GET ${path}`, {});
  for (const [route, init] of Object.entries(SETTING_UP)) await call(route, init);
  for (const { path } of READS) await call(`GET ${path}`, {});
  for (const { path } of LISTS) await call(`GET ${path}`, { query: "?data=sample" });
  for (const [route, init] of Object.entries(TAKING_DOWN)) await call(route, init);
});

test("each line of an export fits its schema", async () => {
  const { $ref } = paths["/api/v1/export"].get.responses[200].content["application/x-ndjson"].schema;
  const schema = z.fromJSONSchema({ ...components.schemas[$ref.split("/").at(-1)], additionalProperties: false });
  const lines = (await api("/export?data=sample")).body.trimEnd().split("\n");
  expect(lines.length).toBeGreaterThan(1000);
  expect(lines.find((line) => !schema.safeParse(JSON.parse(line)).success)).toBeUndefined();
});

test("the answer that only an open server gives fits too", async () => {
  const laptop = sandbox();
  laptop.write(".claude/projects/shop/s1.jsonl", [transcriptLine(advised("a"))]);
  const [method, path] = ON_AN_OPEN_SERVER.split(" ");
  expectToFit(method, path, (await (await laptop.serve()).api(path, { method })).body);
});

test("a wrong, a missing or an added field does not fit", async () => {
  const { body } = await api("/spend");
  for (const total of [{ ...body.total, cost_usd: 1 }, without(body.total, ["cost_usd"]), { ...body.total, added: 1 }])
    expect(() => expectToFit("GET", "/spend", { ...body, total })).toThrow();
});

test("every table has the same CSV header with rows as without", async () => {
  const { id } = (await api("/imports", SETTING_UP["POST /imports"])).body;
  await api("/bill", SETTING_UP["POST /bill"]);
  await api("/discounts", { method: "PUT", ...SETTING_UP["PUT /discounts"] });
  for (const { path, answer: name, options } of READS.filter((endpoint) => endpoint.options.shape.table)) {
    const route = path.replace("{id}", path === "/imports/{id}" ? id : IDS[path]);
    for (const data of IDS[path] ? ["ledger"] : ["ledger", "sample"]) {
      const { body } = await api(`${route}?data=${data}${NEEDED[path] ?? ""}`);
      for (const table of options.shape.table.unwrap().options) {
        const [header] = parse(
          (await api(`${route}?data=${data}${NEEDED[path] ?? ""}&format=csv&table=${table}`)).body,
        );
        const emptied = await csvPage(async () => ({ ...body, [table]: [] }), name, table, {});
        expect(header.length).toBeGreaterThan(1);
        expect.soft([name, table, parse(emptied.text)]).toEqual([name, table, [header]]);
      }
    }
  }
});

test("the command prints an empty table's header too", async () => {
  const { stdout } = await box.run(["report", "--by", "tag:team", "--from", "2030-01-01", "--csv"]);
  expect(stdout).toMatch(/^tag:team,cost_usd,[^\n]+\n$/);
});
