import * as oidc from "openid-client";
import { groupName, groupsNamedIn, type SignInSettings } from "@/lib/admin/access/people";
import type { SignInProblem } from "@/lib/admin/access/sign-in";
import { lowerCase } from "@/lib/format";
import { objectOf } from "@/lib/json";
import { fetchOut } from "@/lib/outgoing";
import type { Person } from "@/lib/query/settings-store";

const TIMEOUT_SECONDS = 10;

/** The secrets that tie a provider's answer to the browser that asked for it. */
export interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
}

export const newAttempt = (): Attempt => ({
  state: oidc.randomState(),
  nonce: oidc.randomNonce(),
  verifier: oidc.randomPKCECodeVerifier(),
});

type Claims = Record<string, unknown>;

/** Anyone can open a Google account under a work address, and keep it after leaving. Only `hd` marks the company's. */
function isVouchedFor({ email, email_verified, xms_edov, hd }: Claims, { clientId, trustsAddresses }: SignInSettings) {
  if (typeof email !== "string") return false;
  // Amazon Cognito writes the flag as text, and Entra ID has a claim of its own.
  const isVerified = [email_verified, xms_edov].some((flag) => ["true", "1"].includes(String(flag).toLowerCase()));
  if (clientId.endsWith(".apps.googleusercontent.com"))
    return isVerified && (Boolean(hd) || email.endsWith("@gmail.com"));
  return isVerified || trustsAddresses;
}

const refusesClient = (error: { error?: string; status?: number }) =>
  error.error === "invalid_client" || error.status === 401;

/** An OpenID Connect provider, spoken to by the code flow with PKCE. */
export class Provider {
  private readonly discovered = new Map<unknown, oidc.Configuration>();
  private readonly namedGroups: string[];

  constructor(private readonly settings: SignInSettings) {
    this.namedGroups = groupsNamedIn(settings);
  }

  async addressFor(attempt: Attempt, callback: string, asksAgain: boolean, mayAskGroups: boolean): Promise<string> {
    const configuration = await this.configuration();
    // Some providers refuse a scope that they do not know, and send groups without one.
    const asksGroups =
      mayAskGroups &&
      this.namedGroups.length > 0 &&
      configuration.serverMetadata().scopes_supported?.includes("groups");
    return oidc.buildAuthorizationUrl(configuration, {
      redirect_uri: callback,
      scope: asksGroups ? "openid email groups" : "openid email",
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: "S256",
      ...(asksAgain && { prompt: "login" }),
    }).href;
  }

  /** Of a person's groups, only those that the settings name are kept. `ifRefused` says why no list may have them. */
  async personIn(answer: URL, attempt: Attempt): Promise<{ person: Person; ifRefused: SignInProblem } | SignInProblem> {
    const tokens = await this.tokensFor(answer, attempt).catch((error): SignInProblem => {
      if (error.error === "access_denied") return "declined";
      if (error.error === "invalid_grant") return "expired";
      throw error;
    });
    if (typeof tokens === "string") return tokens;
    const [configuration, inToken] = [await this.configuration(), tokens.claims() as oidc.IDToken];
    const { groupClaims } = this.settings;
    const hasAddress = "email_verified" in inToken || "xms_edov" in inToken;
    const isWhole = hasAddress && (this.namedGroups.length === 0 || (groupClaims[0] as string) in inToken);
    const fetched: Claims =
      isWhole || !configuration.serverMetadata().userinfo_endpoint
        ? {}
        : await oidc.fetchUserInfo(configuration, tokens.access_token, inToken.sub);
    // An address and its verification must come from one source.
    const claims: Claims = hasAddress || !fetched.email ? inToken : fetched;
    const unverified = !isVouchedFor(claims, this.settings);
    const groups = groupClaims
      .flatMap((name) => inToken[name] ?? fetched[name] ?? [])
      .map(String)
      .map(groupName);
    return {
      person: {
        email: lowerCase(String(claims.email ?? inToken.preferred_username ?? inToken.sub)),
        groups: this.namedGroups.filter((group) => groups.includes(group)),
        unverified,
      },
      ifRefused: objectOf(inToken._claim_names).groups ? "too_many_groups" : unverified ? "unverified" : "not_allowed",
    };
  }

  /** HTTP Basic is the standard, but Google cannot read its client id there. A refused client leaves the code unused. */
  private async tokensFor(answer: URL, { state, nonce, verifier }: Attempt) {
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier, idTokenExpected: true };
    const grant = async (method?: typeof oidc.ClientSecretPost) =>
      oidc.authorizationCodeGrant(await this.configuration(method), answer, checks);
    return grant().catch((error) => (refusesClient(error) ? grant(oidc.ClientSecretPost) : Promise.reject(error)));
  }

  /** Found at the first sign-in, so that a provider that is down stops neither the server nor its senders. */
  private async configuration(method = oidc.ClientSecretBasic) {
    const { issuer, clientId, clientSecret } = this.settings;
    // The settings allow plain http on loopback alone.
    const options = {
      execute: issuer.startsWith("http:") ? [oidc.allowInsecureRequests] : [],
      timeout: TIMEOUT_SECONDS,
      [oidc.customFetch]: fetchOut as oidc.CustomFetch,
    };
    const found =
      this.discovered.get(method) ?? (await oidc.discovery(new URL(issuer), clientId, clientSecret, method(), options));
    this.discovered.set(method, found);
    return found;
  }
}
