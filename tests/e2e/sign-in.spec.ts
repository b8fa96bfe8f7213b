import { once } from "node:events";
import { createServer } from "node:http";
import { test as base, expect } from "@playwright/test";
import Provider from "oidc-provider";
import { createSandbox } from "../support/processes";
import { violationsOn } from "./accessibility";
import { open } from "./fixtures";

const LISTS = {
  ADVISOR_LEDGER_OIDC_READERS: "@example.com, group:guests",
  ADVISOR_LEDGER_OIDC_ADMINS: "Lead@example.com",
};

/** A real provider on loopback, and a server that signs in through it. A login is the person's address. */
const test = base.extend({
  box: async ({ browserName: _ }, use) => {
    const box = createSandbox();
    await use(box);
    await box.remove();
  },
  site: async ({ box, browser }, use) => {
    const listener = createServer();
    await once(listener.listen(0, "127.0.0.1"), "listening");
    const issuer = `http://127.0.0.1:${listener.address().port}`;
    const env = {
      ADVISOR_LEDGER_OIDC_ISSUER: issuer,
      ADVISOR_LEDGER_OIDC_CLIENT_ID: "ledger",
      ADVISOR_LEDGER_OIDC_CLIENT_SECRET: "made-up",
    };
    const server = await box.serve([], { ...env, ...LISTS });
    const guests = new Set(["guest@other.example"]);
    const provider = new Provider(issuer, {
      clients: [{ client_id: "ledger", client_secret: "made-up", redirect_uris: [`${server.url}/sign-in/callback`] }],
      claims: { email: ["email", "email_verified"], groups: ["groups"] },
      pkce: { required: () => true },
      findAccount: (_, email) => ({
        accountId: email,
        claims: () => ({
          sub: email,
          email,
          email_verified: !email.startsWith("unverified"),
          groups: guests.has(email) ? ["guests"] : [],
        }),
      }),
    });
    // The provider's login page asks for a web font, which this keeps the browser from loading.
    listener.on("request", (_, response) => response.setHeader("content-security-policy", "style-src 'unsafe-inline'"));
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
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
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
