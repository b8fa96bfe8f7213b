/** Why a sign-in ended without a session. Only the key travels in the URL, so a link cannot put words on the page. */
export const SIGN_IN_PROBLEMS = {
  not_allowed: "Your account has not been given access. Ask an admin to add it, or use another account.",
  unverified:
    "Your provider has not verified your email address as a work address, and none of your groups has access. Verify it there, or ask an admin to add one of your groups.",
  too_many_groups:
    "You are in too many groups for your provider to list. Ask an admin to give you an app role instead.",
  expired: "That sign-in was already used, took too long or began in another browser. Sign in again.",
  declined: "Your provider did not sign you in.",
  provider: "Signing in with your provider failed. Try again; if it goes on failing, the server's log has the cause.",
};

export type SignInProblem = keyof typeof SIGN_IN_PROBLEMS;

/** Only a path on this server, so that a link cannot send a visitor elsewhere after signing in. */
export const ownPath = (next: unknown) =>
  typeof next === "string" && /^\/(?:[a-z][a-z/-]*)?(?:\?[!-~]*)?$/.test(next) ? next : "/";
