import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { hashOf } from "@/lib/admin/access/tokens";
import { SCOPES } from "@/lib/scope";
import { ENDPOINTS } from "@/server/routes";
import { openTestLedger } from "./support/ledger";
import { createSandbox } from "./support/processes";
import { tokensIn } from "./support/tokens";

// Who may do what is written down here apart from the table of routes, so that a wrong scope there fails.
const PUBLIC = ["GET /health", "POST /session"];
const FOR_SENDERS = ["POST /imports", "POST /scores", "POST /headroom"];
const SECRET = ["GET /tokens", "GET /webhook", "GET /audit"];

function mayCall(scope, route) {
  if (scope === "admin" || PUBLIC.includes(route)) return true;
  if (scope === "ingest") return FOR_SENDERS.includes(route);
  return scope === "read" && (route === "DELETE /session" || (route.startsWith("GET ") && !SECRET.includes(route)));
}

const PAGES = readdirSync("app", { recursive: true })
  .filter((file) => /(?:page|route)\.tsx?$/.test(file) && !file.startsWith("api/v1/[..."))
  .map((file) => join("/", dirname(file)));

const box = createSandbox();
afterAll(box.remove);

const PEOPLE = ["read", "admin", undefined].map((scope) => ({ scope, email: `${scope ?? "withdrawn"}@example.com` }));

async function signPeopleIn() {
  const stores = await openTestLedger(join(box.data, "ledger.db"));
  for (const { email } of PEOPLE) {
    const hash = hashOf(email);
    await stores.settings.removeSession(hash);
    await stores.settings.addPersonSession({ hash, email, groups: [], expires_at: Date.now() + 3_600_000 });
  }
  await stores.close();
}

/** Nobody, a token of each scope, and people who signed in, of whom one is no longer on the lists. */
async function serverWithCallers() {
  const callers = [{ name: "nobody", scope: undefined, headers: {} }];
  for (const [scope, token] of Object.entries(await tokensIn(box, SCOPES))) {
    callers.push({ name: `${scope} token`, scope, headers: { authorization: `Bearer ${token}` } });
  }
  for (const { email, scope } of PEOPLE)
    callers.push({ name: email, scope, headers: { cookie: `advisor_ledger_session=${email}` } });
  await signPeopleIn();
  const server = await box.serve([], {
    ADVISOR_LEDGER_OIDC_ISSUER: (await box.mock(() => ({ status: 404 }))).url,
    ADVISOR_LEDGER_OIDC_CLIENT_ID: "ledger",
    ADVISOR_LEDGER_OIDC_CLIENT_SECRET: "made-up",
    ADVISOR_LEDGER_OIDC_READERS: "read@example.com",
    ADVISOR_LEDGER_OIDC_ADMINS: "admin@example.com",
  });
  return { ...server, callers };
}

const { url, api, callers } = await serverWithCallers();

test("every route lets in the scopes that it should, and no other", async () => {
  onTestFinished(signPeopleIn);
  // Signing out ends the people's sessions, so it goes last.
  const isSignOut = ({ method, path }) => Number(method === "DELETE" && path === "/session");
  expect(ENDPOINTS.length).toBeGreaterThan(40);
  for (const { method, path } of ENDPOINTS.toSorted((a, b) => isSignOut(a) - isSignOut(b))) {
    const route = `${method} ${path}`;
    for (const { name, scope, headers } of callers) {
      const { status } = await api(path.replace(/\{\w+\}/g, "1"), { method, headers });
      const expected = mayCall(scope, route) ? "let in" : scope ? 403 : 401;
      expect([route, name, [401, 403, 500].includes(status) ? status : "let in"]).toEqual([route, name, expected]);
    }
  }
});

test("the telemetry routes let in senders and admins alone", async () => {
  for (const signal of ["logs", "traces", "metrics"]) {
    for (const { name, scope, headers } of callers) {
      const init = { method: "POST", headers: { ...headers, "content-type": "application/json" }, body: "{}" };
      const { status } = await fetch(`${url}/api/otlp/v1/${signal}`, init);
      expect([signal, name, status]).toEqual([signal, name, { ingest: 200, admin: 200, read: 403 }[scope] ?? 401]);
    }
  }
});

test("every page but sign-in needs the read scope", async () => {
  expect(PAGES.length).toBeGreaterThan(15);
  for (const page of PAGES) {
    for (const { name, scope, headers } of callers) {
      const response = await fetch(url + page, { headers: { ...headers, accept: "text/html" }, redirect: "manual" });
      const html = await response.text();
      const expected = page === "/sign-in" ? 200 : ({ ingest: 403, read: 200, admin: 200 }[scope] ?? 303);
      expect([page, name, response.status]).toEqual([page, name, expected]);
      if (page === "/settings/access")
        expect([name, html.includes("Who may sign in")]).toEqual([name, scope === "admin"]);
    }
  }
});
