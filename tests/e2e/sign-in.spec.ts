import { once } from "node:events";
import { createServer } from "node:http";
import { test as base, expect } from "@playwright/test";
import Provider from "oidc-provider";
import { createSandbox } from "../support/processes";
import { violationsOn } from "./accessibility";
import { open, threeCalls } from "./fixtures";

const LISTS = {
  ADVISOR_LEDGER_OIDC_READERS: "@example.com, group:guests",
  ADVISOR_LEDGER_OIDC_ADMINS: "Lead@example.com",
};

/** A real provider on loopback, and a server that signs in through it. A login is the person's address. */
const test = base.extend({
  /** How the provider differs from the usual, and the server's settings for it. */
  habits: [{}, { option: true }],
  box: async ({ browserName: _ }, use) => {
    const box = createSandbox();
    await use(box);
    await box.remove();
  },
  site: async ({ box, browser, habits }, use) => {
    const listener = createServer();
    await once(listener.listen(0, "127.0.0.1"), "listening");
    const issuer = `http://127.0.0.1:${listener.address().port}`;
    const env = {
      ADVISOR_LEDGER_OIDC_ISSUER: issuer,
      ADVISOR_LEDGER_OIDC_CLIENT_ID: habits.client?.client_id ?? "ledger",
      ADVISOR_LEDGER_OIDC_CLIENT_SECRET: "made-up",
    };
    const server = await box.serve([], { ...env, ...LISTS, ...habits.settings });
    const guests = new Set(["guest@other.example"]);
    const provider = new Provider(issuer, {
      clients: [
        {
          client_id: "ledger",
          client_secret: "made-up",
          redirect_uris: [`${server.url}/sign-in/callback`],
          ...habits.client,
        },
      ],
      claims: { email: ["email", "email_verified"], groups: ["groups"], ...habits.scopes },
      scopes: ["openid", "groups"],
      conformIdTokenClaims: !habits.scopes,
      pkce: { required: () => true },
      findAccount: (_, email) => ({
        accountId: email,
        claims: () => ({
          sub: email,
          email,
          email_verified: !email.startsWith("unverified"),
          groups: guests.has(email) ? ["guests"] : [],
          ...habits.claims?.(email),
        }),
      }),
    });
    // The provider's login page asks for a web font, which this keeps the browser from loading.
    listener.on("request", (_, response) => response.setHeader("content-security-policy", "style-src 'unsafe-inline'"));
    if (habits.middleware) provider.use(habits.middleware);
    listener.on("request", provider.callback());
    const context = await browser.newContext({ baseURL: server.url });
    const page = await context.newPage();
    await use({ server, page, guests, serveWith: (lists) => box.serve([], { ...env, ...lists }) });
    await context.close();
    listener.close().closeAllConnections();
  },
});

const begin = (page) => page.getByRole("link", { name: "Continue with your work account" }).click();

async function logIn(page, email) {
  await page.locator("[name=login]").fill(email);
  await page.locator("[name=password]").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
}

async function signIn(page, email, path = "/settings") {
  await page.context().clearCookies();
  await open(page, path);
  await begin(page);
  await logIn(page, email);
}

const statusOf = async (page, route) => (await page.request.get(`/api/v1${route}`)).status();

test("the site is closed; a colleague reads, and a named lead administers", async ({ site: { page, server } }) => {
  expect((await server.api("/spend")).status).toBe(401);
  await open(page, "/sign-in");
  expect(await violationsOn(page)).toEqual([]);

  await signIn(page, "colleague@example.com", "/settings/budgets?tz=Asia%2FTokyo");
  await expect(page).toHaveURL(`${server.url}/settings/budgets?tz=Asia%2FTokyo`);
  expect([await statusOf(page, "/spend"), await statusOf(page, "/tokens")]).toEqual([200, 403]);

  await signIn(page, "lead@Example.com", "/settings/access");
  await expect(page.getByText("@example.com, group:guests")).toBeVisible();
  const made = await page.request.post("/api/v1/tokens", { data: { name: "program", scope: "read" } });
  expect((await server.api("/spend", { token: (await made.json()).token })).status).toBe(200);
  const cookies = await page.context().cookies();
  await page.waitForLoadState("networkidle");
  await page.getByRole("button", { name: "Sign out" }).click();
  // Chromium can hang when it is closed in the middle of a navigation, so the test waits for the next page to load.
  await page.waitForURL(`${server.url}/sign-in`);
  await expect(page.getByRole("heading", { name: "Sign in", exact: true })).toBeVisible();
  await page.context().addCookies(cookies);
  expect(await statusOf(page, "/spend")).toBe(401);
});

test("a stranger and an unverified address are told why they stay out", async ({ site: { page } }) => {
  for (const [email, why] of [
    ["unverified@example.com", "has not verified your email address"],
    ["stranger@notexample.com", "has not been given access"],
  ]) {
    await signIn(page, email);
    await expect(page.getByText(why)).toBeVisible();
    expect(await statusOf(page, "/spend")).toBe(401);
  }
  await begin(page);
  await expect(page.locator("[name=login]")).toBeVisible();
});

test("a callback signs in once, even with the cookie of its attempt", async ({ site: { page } }) => {
  await open(page, "/settings");
  await begin(page);
  await page.locator("[name=login]").waitFor();
  const duringAttempt = await page.context().cookies();
  const callback = page.waitForRequest(/sign-in\/callback\?/);
  await logIn(page, "colleague@example.com");
  await expect(page.getByRole("heading", { name: "Price table" })).toBeVisible();
  for (const cookies of [[], duringAttempt]) {
    await page.context().clearCookies();
    await page.context().addCookies(cookies);
    await page.goto((await callback).url());
    await expect(page.getByText("That sign-in was already used")).toBeVisible();
    expect(await statusOf(page, "/spend")).toBe(401);
  }
});

test("access ends when it is withdrawn, here or at the provider", async ({
  site: { page, guests, serveWith },
  box,
}) => {
  await signIn(page, "guest@other.example");
  await expect(page.getByRole("heading", { name: "Price table" })).toBeVisible();
  const statusAt = async ({ url }) => (await page.request.get(`${url}/api/v1/spend`)).status();
  expect(await statusAt(await serveWith(LISTS))).toBe(200);
  expect(await statusAt(await serveWith({ ADVISOR_LEDGER_OIDC_READERS: "@example.com" }))).toBe(401);
  expect(await statusAt(await box.serve())).toBe(401);

  guests.clear();
  await signIn(page, "guest@other.example");
  await expect(page.getByText("has not been given access")).toBeVisible();
});

const listed = (settings) =>
  Object.fromEntries(Object.entries(settings).map(([name, value]) => [`ADVISOR_LEDGER_OIDC_${name}`, value]));
const [IN, UNVERIFIED, REFUSED] = ["Price table", "has not verified", "has not been given access"];

const PROVIDERS = {
  "Entra ID": {
    scopes: { openid: ["sub", "roles", "_claim_names"], email: ["email", "xms_edov"] },
    claims: (email) => ({
      groups: undefined,
      xms_edov: email.startsWith("owned") || undefined,
      ...(email.startsWith("role") && { roles: ["guests"], email: undefined }),
      ...(email.startsWith("busy") && {
        _claim_names: { groups: "src1" },
        _claim_sources: { src1: { endpoint: "https://graph.example" } },
      }),
    }),
    people: {
      "owned@example.com": IN,
      "role@other.example": IN,
      "lead@example.com": UNVERIFIED,
      "busy@example.com": "too many groups",
    },
  },
  Google: {
    client: { client_id: "1-a.apps.googleusercontent.com", token_endpoint_auth_method: "client_secret_post" },
    scopes: { email: ["email", "email_verified", "hd"] },
    claims: (email) => ({ hd: email.startsWith("leaver") ? undefined : "example.com" }),
    middleware: (context, next) =>
      context.path === "/token" && context.headers.authorization
        ? Object.assign(context, { status: 401, body: { error: "invalid_client" } })
        : next(),
    people: { "colleague@example.com": IN, "leaver@example.com": UNVERIFIED },
  },
  Okta: {
    claims: () => ({ email_verified: false }),
    people: { "guest@other.example": IN, "colleague@example.com": UNVERIFIED },
  },
  "Okta, whose addresses are trusted": {
    settings: listed({ TRUST_ADDRESSES: "true" }),
    claims: () => ({ email_verified: false }),
    people: { "colleague@example.com": IN, "stranger@other.example": REFUSED },
  },
  Auth0: {
    settings: listed({ GROUPS_CLAIM: "https://ledger.example/groups" }),
    scopes: { openid: ["sub", "https://ledger.example/groups"], groups: [] },
    claims: (email) => ({ "https://ledger.example/groups": email.startsWith("member") ? ["guests"] : [] }),
    people: { "member@other.example": IN, "guest@other.example": REFUSED },
  },
  Keycloak: {
    client: { scope: "openid email" },
    scopes: { openid: ["sub", "groups"] },
    claims: (email) => ({ groups: [email.startsWith("member") ? "/guests" : "/other/guests"] }),
    people: { "member@other.example": IN, "stranger@other.example": REFUSED },
  },
};

for (const [name, habits] of Object.entries(PROVIDERS))
  test.describe(name, () => {
    test.use({ habits });
    test("lets in those that it should, and tells the others why not", async ({ site: { page } }) => {
      for (const [email, shown] of Object.entries(habits.people)) {
        await signIn(page, email);
        await expect(page.getByText(shown).first()).toBeVisible();
        expect([email, await statusOf(page, "/spend")]).toEqual([email, shown === IN ? 200 : 401]);
      }
    });
  });

test.describe("a company", () => {
  test.use({
    habits: { settings: listed({ READERS: "", TEAM_READERS: "group:guests=search", OWN_READERS: "@example.com" }) },
  });

  test("a team's lead sees the team, an engineer themselves, and both a month that an admin has closed", async ({
    site: { page },
    box,
  }) => {
    const log = threeCalls().map((one, at) => ({
      ...one,
      user_id: `U${at}@example.com`,
      tags: { team: at < 2 ? "search" : "ads" },
    }));
    await box.run(["import", box.write("log.jsonl", log)]);
    const total = page.getByRole("row", { name: /^Total/ });

    await signIn(page, "lead@example.com", "/statement");
    await page.getByRole("button", { name: "Close the month" }).click();
    await expect(page.getByText("Logged spend has not changed since.")).toBeVisible();
    await box.run(["discount", "set", "50"]);
    await page.reload();
    await expect(total).toContainText("$0.27");
    await expect(page.getByText(/since changed by .\$0.14/)).toBeVisible();
    await open(page, "/settings/access");
    await expect(page.getByRole("row", { name: /lead@example.com Page Close month/ })).toBeVisible();

    await signIn(page, "guest@other.example", "/statement");
    await expect(page.getByText("You see only the spend of team: search")).toBeVisible();
    await expect(total).toContainText("$0.19");
    await expect(page.getByRole("main")).not.toContainText("ads");
    expect(await violationsOn(page)).toEqual([]);

    await signIn(page, "u2@example.com", "/conversations");
    await expect(page.getByText("You see only the spend of user: u2@example.com")).toBeVisible();
    await expect(page.getByRole("main")).toContainText("$0.04");
    await expect(page.getByRole("main")).not.toContainText("U1@");
    await open(page, "/imports");
    await expect(page.getByRole("main").getByRole("alert")).toContainText("your access is limited");
  });
});
