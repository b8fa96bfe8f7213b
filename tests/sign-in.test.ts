import { expect, onTestFinished, test, vi } from "vitest";
import { accessOf, signInSettingsIn } from "@/lib/admin/access/people";
import { ownPath } from "@/lib/admin/access/sign-in";
import { lowerCase } from "@/lib/format";
import { Gate } from "@/server/gate";
import { openTestLedger } from "./support/ledger";
import { sandbox } from "./support/sandbox";

const VARIABLES = {
  ADVISOR_LEDGER_OIDC_ISSUER: "https://login.example",
  ADVISOR_LEDGER_OIDC_CLIENT_ID: "ledger",
  ADVISOR_LEDGER_OIDC_CLIENT_SECRET: "made-up",
  ADVISOR_LEDGER_OIDC_READERS: "@Example.com",
  ADVISOR_LEDGER_OIDC_ADMINS: "kpi@example.com, group:Platform",
};
const SETTINGS = signInSettingsIn(VARIABLES);

test.each([
  ["KPI@example.com", [], "admin"],
  ["\u212Api@example.com", [], "read"],
  ["a@other.example", ["Platform"], "admin"],
  ["a@other.example", ["platform"], undefined],
  ["a@sub.example.com", [], undefined],
  ["a@example.com.other.example", [], undefined],
])("%s in %j gets %s", (email, groups, scope) =>
  expect(accessOf({ email: lowerCase(email), groups }, SETTINGS)?.scope).toBe(scope),
);

test("a setup that is partial or unsafe is refused", () => {
  expect(signInSettingsIn({ ADVISOR_LEDGER_OIDC_ISSUER: "" })).toBeUndefined();
  const withOther = (other) => () => signInSettingsIn({ ...VARIABLES, ...other });
  expect(withOther({ ADVISOR_LEDGER_OIDC_ISSUER: "" })).toThrow("ISSUER: It is missing");
  expect(withOther({ ADVISOR_LEDGER_OIDC_ISSUER: "http://login.example" })).toThrow("https");
  expect(withOther({ ADVISOR_LEDGER_OIDC_ADMINS: "@example.com" })).toThrow("an address or group:NAME");
  expect(withOther({ ADVISOR_LEDGER_OIDC_READERS: "example.com" })).toThrow("@DOMAIN");
  expect(withOther({ ADVISOR_LEDGER_OIDC_READERS: "", ADVISOR_LEDGER_OIDC_ADMINS: "" })).toThrow("Nobody");
});

test("signing in leads only to this server's pages", () => {
  expect(
    ["//other.example", "/\\other.example", "https://other.example", "/?a\nb", "/advice?a=b"].map(ownPath),
  ).toEqual([...Array(4).fill("/"), "/advice?a=b"]);
});

test("a person's session ends after 8 hours", async () => {
  const { settings } = await openTestLedger();
  const gate = new Gate(settings, { host: "127.0.0.1", publicUrl: new URL("https://ledger.example") }, SETTINGS);
  const set = await gate.signInPerson({ headers: {} }, { email: "a@example.com", groups: [] });
  expect(set).toContain("HttpOnly; Secure");
  const visit = () =>
    gate.admit({ method: "GET", headers: { host: "ledger.example", cookie: set.split(";")[0] } }, "read");
  expect(await visit()).toEqual({ scope: "read", name: "a@example.com" });
  vi.setSystemTime(Date.now() + 8 * 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
  await expect(visit()).rejects.toThrow("token");
});

test("a provider that is down gives a message and a line in the log, and the server runs on", async () => {
  const box = sandbox();
  const provider = await box.mock(() => ({ status: 503 }));
  const { url, api, output } = await box.serve([], { ...VARIABLES, ADVISOR_LEDGER_OIDC_ISSUER: provider.url });
  expect(await (await fetch(`${url}/sign-in/start`)).text()).toContain("Signing in with your provider failed");
  expect(output.stderr).toContain("A sign-in failed");
  expect([(await api("/health")).status, (await api("/spend")).status]).toEqual([200, 401]);
});
