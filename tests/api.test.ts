import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ADMITTED_HEADER } from "@/server/bridge";
import { ENDPOINTS } from "@/server/routes";
import { advised, jsonLines, record, times } from "./support/logs";
import { createSandbox, TODAY } from "./support/processes";
import { sandbox } from "./support/sandbox";
import { tokensIn } from "./support/tokens";

const AWKWARD = ["=1+1", "<script>alert(1)</script>", "'; drop table lines; --", '-2,"x"', "\u001b[2Jclear"];
const box = createSandbox({ now: TODAY });
const { api, url } = await box.serve();

beforeAll(async () => {
  await api("/imports?name=first&tag=env%3Dprod", {
    body: times(1200, (id) =>
      record(advised(id), id, { conversation_id: `c/${id % 100}`, tags: { team: AWKWARD[id % 5] } }),
    ),
  });
});
afterAll(box.remove);

// Each of 100 conversations has 12 responses of $0.006 + $0.075. 840 of them are on Nov 2, and 360 on Nov 3.
test.each([
  [
    ["report", "--by", "tag:env,week"],
    "/spend?by=tag:env,week",
    { rows: [{ "tag:env": "prod", week: "2026-11-02", cost_usd: "97.2" }] },
  ],
  [
    ["advice", "--outcome", "answered", "--limit", "3"],
    "/advice?outcome=answered&limit=3",
    { calls: times(3, (back) => ({ response_id: `msg_${1199 - back}`, cost_usd: "0.075" })) },
  ],
  [
    ["simulate", "caching", "--from", "2026-11-03"],
    "/simulations/caching?from=2026-11-03",
    { logged_usd: "27", best: "off", scenarios: { "5m": { cost_usd: "31.5" }, "1h": { cost_usd: "45" } } },
  ],
  [
    ["simulate", "cap", "--max-tokens", "1500"],
    "/simulations/cap?max_tokens=1500",
    { max_tokens: 1500, calls_over_cap: 0, cost_high_usd: "90" },
  ],
  [
    ["simulate", "uses", "--per-conversation", "3"],
    "/simulations/uses?per_conversation=3",
    { calls_dropped: 900, saving_usd: "67.5" },
  ],
  [
    ["simulate", "models", "--advisor-alone"],
    "/simulations/models?advisor_alone=true",
    { logged_usd: "97.2", cost_usd: "12" },
  ],
  [["simulate", "calculator"], "/simulations/calculator", { break_even_calls: { "5m": 2, "1h": 3 } }],
  [
    ["recommend", "--filter", `tag:team=${AWKWARD[2]}`],
    `/recommendations?filter=${encodeURIComponent(`tag:team=${AWKWARD[2]}`)}`,
    { plans: [{ team: AWKWARD[2], saving_usd: "0" }] },
  ],
  [
    ["explore", "--by", "tag:team,model", "--sort", "change"],
    "/explore?by=tag:team,model&sort=change",
    { row_count: 10, total: { cost_usd: "97.2" } },
  ],
  [["compare"], "/compare", { baseline: { cost_usd: "68.04" }, current: { cost_usd: "29.16" } }],
  [["changes"], "/changes", { changes: [] }],
  [["outcomes"], "/outcomes", { total: { answered_calls: 1200, cost_usd: "90" } }],
  [["patterns"], "/patterns", { total: { calls_per_conversation: 12, per_conversation_usd: "0.972" } }],
  [
    ["conversations"],
    "/conversations",
    { conversations: expect.arrayContaining([expect.objectContaining({ responses: 12, cost_usd: "0.972" })]) },
  ],
  [["conversation", "c/7"], "/conversations/c%2F7", { started_at: "2026-11-02T10:07:00.000Z", cost_usd: "0.972" }],
  [["response", "msg_7"], "/responses/msg_7", { conversation: "c/7", executor_usd: "0.006", advisor_usd: "0.075" }],
  [["imports", "show", "1"], "/imports/1", { name: "first", responses_new: 1200, given: { tags: { env: "prod" } } }],
  [
    ["price", "list"],
    "/prices",
    {
      prices: expect.arrayContaining([
        expect.objectContaining({ model: "claude-opus-5", input_usd: "5", output_usd: "25" }),
      ]),
    },
  ],
])("%j gives the right answer, as its HTTP twin does, and as readable text", async (args, route, right) => {
  const [{ status, body }, json, text] = await Promise.all([api(route), box.json(...args), box.run(args)]);
  expect([status, text.status]).toEqual([200, 0]);
  expect(body).toMatchObject(right);
  expect(json).toEqual(body);
  expect(text.stdout).toMatch(/\w/);
  for (const fault of ["undefined", "NaN", "[object", "\u001b"]) expect(text.stdout).not.toContain(fault);
});

test("the same figure is the same in every answer", async () => {
  const [spend, overview, caching, cap] = await Promise.all(
    ["/spend", "/overview", "/simulations/caching", "/simulations/cap"].map(async (route) => (await api(route)).body),
  );
  expect(overview.total).toEqual(spend.total);
  expect([spend.total.advisor_usd, caching.logged_usd, cap.logged_usd]).toEqual(["90", "90", "90"]);
});

test("CSV holds every page, and keeps text from becoming a formula", async () => {
  expect(parse((await api("/advice?format=csv")).body, { columns: true })).toHaveLength(1200);
  const { body } = await api("/spend?by=tag:team&format=csv");
  expect(parse(body, { columns: true }).map((row) => row["tag:team"])).toEqual(
    expect.arrayContaining(["'=1+1", '\'-2,"x"', AWKWARD[1]]),
  );
  expect((await box.run(["report", "--by", "tag:team", "--csv"])).stdout).toBe(body);
  expect((await api("/simulations/caching?format=csv&table=by_chain_length")).body).toMatch(/,-\d/);
});

test("what looks like an address or a path in an option reaches the report as it was sent", async () => {
  const filter = "tag:team=http://127.0.0.1//a b+c%2F";
  expect((await api(`/spend?filter=${encodeURIComponent(filter)}`)).body.filter).toEqual([filter]);
});

test("only a request that passed the API's own check is answered by the API", async () => {
  const own = sandbox();
  const { read: token } = await tokensIn(own);
  const { url } = await own.serve();
  const headers = { authorization: `Bearer ${token}`, [ADMITTED_HEADER]: "/api/v1/tokens" };
  expect((await fetch(`${url}/%61pi/v1/tokens`, { headers })).status).toBe(404);
  expect(await (await fetch(`${url}/api/v1/health`, { headers })).json()).toEqual({ status: "ok" });
});

test("a server whose port is taken says so, and ends", async () => {
  expect(await box.run(["serve", "--port", new URL(url).port])).toMatchObject({
    stderr: expect.stringContaining("Cannot listen"),
  });
});

test.each([
  ["/spend?by=colour", {}, 400, "not a dimension"],
  ["/spend?form=2026-11-02", {}, 400, "not an option"],
  ["/spend?from=2026-11-03&to=2026-11-02", {}, 400, "before"],
  ["/spend?tz=Mars", {}, 400, "time zone"],
  ["/spend?format=xml", {}, 400, "json, csv"],
  ["/spend?format=csv&table=x", {}, 400, "rows"],
  ["/advice?cursor=x", {}, 400, "next_cursor"],
  ["/simulations/cap?max_tokens=512", {}, 400, "1024"],
  ["/simulations/models?advisor=claude-haiku-4-5&format=csv", {}, 422, "refuses"],
  ["/responses/%E0", {}, 400, "percent"],
  ["/responses/nothing", {}, 404, "No stored"],
  ["/nothing", {}, 404, "no such route"],
  ["/spend", { method: "DELETE" }, 405, "GET"],
  ["/imports?at=yesterday", { body: "{}" }, 400, "not a time"],
  ["/imports", { body: "Hello" }, 422, "No response"],
  [
    "/imports",
    { body: "--b\r\nnonsense", headers: { "content-type": "multipart/form-data; boundary=b" } },
    400,
    "form data",
  ],
  [
    "/imports",
    {
      body: '--b\r\nContent-Disposition: form-data; name="tag"\r\n\r\na=b\r\n--b--',
      headers: { "content-type": "multipart/form-data; boundary=b" },
    },
    400,
    "query string",
  ],
  ["/prices", { method: "PUT", body: "{" }, 400, "JSON"],
  ["/prices", { method: "PUT", body: " ".repeat(2 ** 21) }, 413, "limit"],
])("%s %# is a clear error", async (route, init, status, message) => {
  expect(await api(route, init)).toMatchObject({
    status,
    body: { error: { code: expect.any(String), message: expect.stringContaining(message) } },
  });
});

test("the OpenAPI document has every route, with the limits that requests are held to", async () => {
  const { paths } = (await api("/openapi.json")).body;
  for (const { method, path } of ENDPOINTS) expect(paths[`/api/v1${path}`][method.toLowerCase()].summary).toBeTruthy();
  expect(paths["/api/v1/simulations/cap"].get.parameters.find(({ name }) => name === "max_tokens").schema.minimum).toBe(
    1024,
  );
});

test("the sample is labelled, and never mixes into real totals", async () => {
  expect((await api("/spend?data=sample")).body).toMatchObject({ synthetic: true, total: { unpriced_responses: 0 } });
  expect((await api("/changes?data=sample")).body.changes).toHaveLength(2);
  expect((await api("/spend")).body.total.responses).toBe(1200);
});

test("a kept answer gives way to new data, new prices and removals", async () => {
  const server = await sandbox().serve();
  const logged = async () => (await server.api("/simulations/cap")).body.logged_usd;
  await server.api("/imports", { body: [advised("a")] });
  expect(await logged()).toBe("0.075");
  await server.api("/imports", { body: [advised("b")] });
  expect(await logged()).toBe("0.15");
  await server.api("/discounts", { method: "PUT", json: { percent: 50 } });
  expect(await logged()).toBe("0.075");
  await server.api("/imports/1", { method: "DELETE" });
  expect(await logged()).toBe("0.0375");
});

test("the command's exit code says how it went", async () => {
  const own = sandbox();
  const statusOf = async (...args) => (await own.run(args)).status;
  own.write("good", [advised("a")]);
  own.write("mixed", `{"usage": torn\n${jsonLines([advised("b")])}`);
  expect([
    await statusOf("import", "good"),
    await statusOf("import", "mixed"),
    await statusOf("import", "missing"),
  ]).toEqual([0, 1, 1]);
  expect([
    await statusOf("report", "--colour"),
    await statusOf("report", "--from", "x"),
    await statusOf("--help"),
  ]).toEqual([2, 2, 0]);
  expect([await statusOf("imports", "remove", "1"), await statusOf("imports", "remove", "2", "--yes")]).toEqual([2, 0]);
  expect((await own.json("report")).total.responses).toBe(1);
});
