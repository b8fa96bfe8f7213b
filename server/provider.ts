import * as oidc from "openid-client";
import { lowerCase, type SignInSettings } from "@/lib/admin/access/people";
import type { SignInProblem } from "@/lib/admin/access/sign-in";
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

/** An OpenID Connect provider, spoken to by the code flow with PKCE. */
export class Provider {
  private discovered: oidc.Configuration | undefined;
  private readonly namedGroups: string[];

  constructor(private readonly settings: SignInSettings) {
    this.namedGroups = [...settings.readers, ...settings.admins].flatMap(
      (entry) => /^group:(.+)/.exec(entry)?.[1] ?? [],
    );
  }

  async addressFor(attempt: Attempt, callback: string, { asksAgain }: { asksAgain: boolean }): Promise<string> {
    const configuration = await this.configuration();
    // Some providers refuse a scope that they do not know, and send groups without one.
    const asksGroups =
      this.namedGroups.length > 0 && configuration.serverMetadata().scopes_supported?.includes("groups");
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

  /** Of a person's groups, only those that the settings name are kept. */
  async personIn(answer: URL, attempt: Attempt): Promise<Person | SignInProblem> {
    const configuration = await this.configuration();
    const tokens = await oidc
      .authorizationCodeGrant(configuration, answer, {
        expectedState: attempt.state,
        expectedNonce: attempt.nonce,
        pkceCodeVerifier: attempt.verifier,
        idTokenExpected: true,
      })
      .catch((error): SignInProblem => {
        if (error.error === "access_denied") return "declined";
        if (error.error === "invalid_grant") return "expired";
        throw error;
      });
    if (typeof tokens === "string") return tokens;
    const inToken = tokens.claims() as oidc.IDToken;
    const isWhole = "email_verified" in inToken && (this.namedGroups.length === 0 || "groups" in inToken);
    const fetched =
      isWhole || !configuration.serverMetadata().userinfo_endpoint
        ? undefined
        : await oidc.fetchUserInfo(configuration, tokens.access_token, inToken.sub);
    // An address and its verification must come from one source. Amazon Cognito writes the latter as text.
    const { email, email_verified } = fetched && !("email_verified" in inToken) ? fetched : inToken;
    if (typeof email !== "string" || String(email_verified) !== "true") return "unverified";
    const groups = [inToken.groups ?? fetched?.groups].flat();
    return { email: lowerCase(email), groups: this.namedGroups.filter((group) => groups.includes(group)) };
  }

  /** Found at the first sign-in, so that a provider that is down stops neither the server nor its senders. */
  private async configuration() {
    const { issuer, clientId, clientSecret } = this.settings;
    // The settings allow plain http on loopback alone.
    const execute = issuer.startsWith("http:") ? [oidc.allowInsecureRequests] : [];
    this.discovered ??= await oidc.discovery(new URL(issuer), clientId, clientSecret, oidc.ClientSecretBasic(), {
      execute,
      timeout: TIMEOUT_SECONDS,
    });
    return this.discovered;
  }
}
