import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { advised } from "./support/logs";
import { sandbox } from "./support/sandbox";
import { tokensIn } from "./support/tokens";

/** Unlike fetch, this sends the Host and the path exactly as given. */
const rawStatus = (url, path, headers = {}) =>
  new Promise((resolve, reject) =>
    get(url, { path, headers }, (response) => resolve(response.resume().statusCode)).on("error", reject),
  );

async function closedServer(args = [], env = {}) {
  const box = sandbox();
  const tokens = await tokensIn(box);
  return { box, tokens, ...(await box.serve(args, env)) };
}

test("with no token, loopback is open, but not to other sites or through a proxy", async () => {
  const { url, api } = await sandbox().serve();
  const body = [advised("a")];
  expect((await api("/imports", { body, headers: { origin: url } })).status).toBe(200);
  for (const origin of ["https://other.example", "null", "http://127.0.0.1:1"])
    expect((await api("/imports", { body, headers: { origin } })).status).toBe(403);
  expect((await api("/imports")).body.imports).toMatchObject([{ responses_new: 1 }]);
  for (const path of ["/", "/api/v1/spend"]) {
    for (const host of ["other.example", "localhost.other.example", "other.example@localhost"])
      expect(await rawStatus(url, path, { host, authorization: "Bearer x" })).toBe(403);
    for (const header of ["x-forwarded-for", "forwarded", "x-real-ip"])
      expect(await rawStatus(url, path, { [header]: "127.0.0.1" })).toBe(401);
  }
});

test("it refuses to serve beyond this machine without a token", async () => {
  const box = sandbox();
  expect(await box.run(["serve", "--host", "0.0.0.0", "--port", "0"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("token"),
  });
  expect(await box.run(["serve", "--port", "0"], { ADVISOR_LEDGER_URL: "https://ledger.example" })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("token"),
  });
});

test("no spelling of a path, and no header, gets past the check", async () => {
  const { url, tokens } = await closedServer();
  for (const path of ["/settings", "/_next/static/../../settings", "/_next/image", "//settings"]) {
    const statuses = [
      await rawStatus(url, path),
      await rawStatus(url, path, { accept: "text/html" }),
      await rawStatus(url, path, { authorization: `Bearer ${tokens.ingest}` }),
    ];
    expect([path, ...statuses]).toEqual([path, 401, 303, 403]);
  }
  const claim = { "x-advisor-ledger-visitor": encodeURIComponent('{"scope":"admin"}') };
  expect(
    await (
      await fetch(`${url}/settings/access`, { headers: { authorization: `Bearer ${tokens.read}`, ...claim } })
    ).text(),
  ).toContain("Only an admin can change");
});

test("a session is a guarded cookie that ends with its token, and no secret is stored", async () => {
  const { box, api, url, tokens } = await closedServer([], { ADVISOR_LEDGER_URL: "https://ledger.example" });
  expect((await api("/session", { json: { token: tokens.ingest } })).status).toBe(403);
  const set = (
    await api("/session", { json: { token: tokens.read }, headers: { origin: "https://ledger.example" } })
  ).headers.get("set-cookie");
  expect(set).toMatch(/HttpOnly; Secure; SameSite=Lax/);
  const [cookie] = set.split(";");
  expect([
    await rawStatus(url, "/", { cookie, host: "ledger.example" }),
    await rawStatus(url, "/", { cookie, host: "other.example" }),
  ]).toEqual([200, 403]);
  const stored = Buffer.concat(readdirSync(box.data).map((name) => readFileSync(join(box.data, name))));
  for (const secret of [...Object.values(tokens), cookie.split("=")[1]]) expect(stored.includes(secret)).toBe(false);
  await box.run(["token", "revoke", "read"]);
  expect([
    (await api("/spend", { headers: { cookie } })).status,
    (await api("/spend", { token: tokens.read })).status,
  ]).toEqual([401, 401]);
});

test("the site keeps its last admin, and a server that had tokens stays closed", async () => {
  const { box, api, tokens } = await closedServer();
  const revoke = async (name) => (await api(`/tokens?name=${name}`, { method: "DELETE", token: tokens.admin })).status;
  expect([await revoke("read"), await revoke("ingest"), await revoke("admin")]).toEqual([200, 200, 409]);
  expect((await box.run(["token", "revoke", "admin"])).status).toBe(0);
  expect([(await api("/spend")).status, (await (await box.serve()).api("/spend")).status]).toEqual([401, 401]);
});

test("failed attempts are limited by address, and do not stop a sender that works", async () => {
  const { api, tokens } = await closedServer();
  await api("/spend", { token: tokens.read });
  const statuses = [];
  for (let attempt = 0; attempt < 11; attempt++)
    statuses.push((await api("/session", { json: { token: `guess${attempt}` } })).status);
  expect(statuses).toEqual([...Array(10).fill(401), 429]);
  expect([
    (await api("/spend", { token: tokens.admin })).status,
    (await api("/spend", { token: tokens.read })).status,
  ]).toEqual([429, 200]);
  expect((await api("/spend", { token: tokens.admin, headers: { "x-forwarded-for": "192.0.2.7" } })).status).toBe(200);
});

test("pages carry the usual security headers", async () => {
  const { headers } = await fetch((await sandbox().serve()).url);
  expect(Object.fromEntries(headers)).toMatchObject({
    "content-security-policy": expect.stringMatching(/script-src 'self' 'nonce-.*frame-ancestors 'none'/),
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "same-origin",
  });
});
