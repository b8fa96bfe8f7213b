import { gzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { advised, counts, message, times } from "./support/logs";
import { createSandbox } from "./support/processes";
import { sandbox } from "./support/sandbox";
import { binaryEvent, chatSpan, logsExport, requestEvent, tracesExport } from "./support/telemetry";
import { tokensIn } from "./support/tokens";

const EVENT = requestEvent(advised("a"), 0.081);

const box = createSandbox();
afterAll(box.remove);
const tokens = await tokensIn(box);
const server = await box.serve();
const PROTOBUF = { "content-type": "application/x-protobuf" };

async function post(signal, body, headers = {}, { url } = server) {
  const response = await fetch(`${url}/api/otlp/v1/${signal}`, {
    method: "POST",
    body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
    headers: { authorization: `Bearer ${tokens.ingest}`, "content-type": "application/json", ...headers },
  });
  return { status: response.status, type: response.headers.get("content-type"), text: await response.text() };
}
const read = async (route) => (await server.api(route, { token: tokens.read })).body;

test("stores JSON, protobuf and gzip once, answers in kind, and lists the senders", async () => {
  expect(await post("logs", logsExport([EVENT]))).toEqual({ status: 200, type: "application/json", text: "{}" });
  expect(await post("logs", gzipSync(binaryEvent(EVENT)), { ...PROTOBUF, "content-encoding": "gzip" })).toEqual({
    status: 200,
    type: "application/x-protobuf",
    text: "",
  });
  expect((await post("traces", tracesExport([chatSpan(message("b"))]))).status).toBe(200);
  for (const nothing of [{}, { resourceMetrics: [{ scopeMetrics: [{ metrics: [] }] }] }])
    expect((await post("metrics", nothing)).text).toBe("{}");
  expect((await read("/spend")).total).toMatchObject({ cost_usd: "0.084", responses: 2 });
  expect((await read("/senders")).senders).toMatchObject([
    { name: "search", last_response_id: "msg_b", responses_new: 1 },
    { name: "OpenTelemetry", last_response_id: "req_a", responses_new: 0 },
    { name: "claude-code", last_response_id: "req_a", responses_new: 1 },
  ]);
});

test("keeps the good records of a batch, and counts the bad ones", async () => {
  const bad = requestEvent(message("bad", counts(-1)), 0);
  const { status, text } = await post("logs", logsExport([bad, requestEvent(message("good"), 0.003)]));
  expect([status, JSON.parse(text)]).toEqual([
    200,
    { partialSuccess: { rejectedLogRecords: "1", errorMessage: expect.stringContaining("input_tokens") } },
  ]);
  expect((await read("/responses/req_good")).cost_usd).toBe("0.003");
  expect((await post("logs", binaryEvent(bad), PROTOBUF)).text).toContain("\b\u0001\u00123input_tokens");
});

test.each([
  [400, "not an OTLP export", () => post("logs", Buffer.from("{"))],
  [400, "not an OTLP export", () => post("logs", message("a"))],
  [400, "does not decode", () => post("logs", Buffer.from("\nxyz"), PROTOBUF)],
  [400, "damaged", () => post("logs", {}, { "content-encoding": "gzip" })],
  [401, "token", () => post("logs", {}, { authorization: "" })],
  [403, "ingest scope", () => post("logs", {}, { authorization: `Bearer ${tokens.read}` })],
  [404, "/api/otlp", () => post("profiles", {})],
  [413, "64 MB", () => post("logs", gzipSync(Buffer.alloc(65 * 1024 * 1024, " ")), { "content-encoding": "gzip" })],
  [415, "gzip", () => post("logs", {}, { "content-type": "text/plain" })],
  [415, "gzip", () => post("logs", {}, { "content-encoding": "zstd" })],
])("answers %i with “%s”", async (status, said, send) => {
  expect(await send()).toMatchObject({ status, text: expect.stringContaining(said) });
});

test("acknowledges only what a kill cannot lose, and asks again for what a full disk refused", async () => {
  const small = sandbox();
  await small.run(["report"]);
  small.limits.fileBlocks = "2000";
  const filling = await small.serve();
  let [status, acknowledged] = [200, -100];
  for (; status === 200; acknowledged += 100) {
    const events = times(100, (index) => requestEvent(message(`${acknowledged}_${index}`), 0.003));
    ({ status } = await post("logs", logsExport(events), {}, filling));
  }
  filling.child.kill("SIGKILL");
  await filling.ended;
  small.limits.fileBlocks = "unlimited";
  expect([status, acknowledged > 0]).toEqual([503, true]);
  expect((await small.json("report")).total.responses).toBeGreaterThanOrEqual(acknowledged);
});
