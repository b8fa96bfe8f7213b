import * as z from "zod";
import { parseOptions } from "@/lib/options";
import type { Person } from "@/lib/query/settings-store";
import type { Scope } from "@/lib/scope";
import { isSafeUrl } from "./loopback";

/** Each list holds addresses, domains as "@example.com" and groups as "group:NAME". */
export interface SignInSettings {
  issuer: string;
  clientId: string;
  clientSecret: string;
  readers: string[];
  admins: string[];
}

/** Leaves other alphabets alone, since some of their letters have an ASCII letter as their lower case. */
export const lowerCase = (address: string) => address.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

const entries = (shape: RegExp, kinds: string) =>
  z
    .string()
    .default("")
    .transform((list) => list.split(",").flatMap((entry) => entry.trim() || []))
    .pipe(z.array(z.string().regex(shape, { error: ({ input }) => `"${input}" is not ${kinds}.` })))
    .transform((list) => list.map((entry) => (entry.startsWith("group:") ? entry : lowerCase(entry))));

const required = z.string("It is missing.").trim();

const environment = z
  .object({
    ADVISOR_LEDGER_OIDC_ISSUER: required.refine(isSafeUrl, "It must be an https URL, or http on loopback."),
    ADVISOR_LEDGER_OIDC_CLIENT_ID: required,
    ADVISOR_LEDGER_OIDC_CLIENT_SECRET: required,
    ADVISOR_LEDGER_OIDC_READERS: entries(/^(?:group:.+|[^@\s*]*@[^@\s*]+)$/, "an address, @DOMAIN or group:NAME"),
    ADVISOR_LEDGER_OIDC_ADMINS: entries(/^(?:group:.+|[^@\s*]+@[^@\s*]+)$/, "an address or group:NAME"),
  })
  .refine(
    (given) => given.ADVISOR_LEDGER_OIDC_READERS.length + given.ADVISOR_LEDGER_OIDC_ADMINS.length > 0,
    "Nobody could sign in. Say who may in ADVISOR_LEDGER_OIDC_READERS or ADVISOR_LEDGER_OIDC_ADMINS.",
  );

/** Undefined where none of the variables is set. Half a setup is an error, so that it cannot leave the server open. */
export function signInSettingsIn(variables: Record<string, string | undefined>): SignInSettings | undefined {
  const set = Object.entries(variables).filter(([name, value]) => name in environment.shape && value);
  if (set.length === 0) return undefined;
  const given = parseOptions(environment, Object.fromEntries(set));
  return {
    issuer: given.ADVISOR_LEDGER_OIDC_ISSUER,
    clientId: given.ADVISOR_LEDGER_OIDC_CLIENT_ID,
    clientSecret: given.ADVISOR_LEDGER_OIDC_CLIENT_SECRET,
    readers: given.ADVISOR_LEDGER_OIDC_READERS,
    admins: given.ADVISOR_LEDGER_OIDC_ADMINS,
  };
}

function isListed({ email, groups }: Person, list: string[]): boolean {
  return list.some((entry) => {
    if (entry.startsWith("group:")) return groups.includes(entry.slice("group:".length));
    return entry.startsWith("@") ? email.endsWith(entry) : email === entry;
  });
}

/** Undefined for someone whom neither list lets in. */
export function scopeOfPerson(person: Person, { admins, readers }: SignInSettings): Scope | undefined {
  if (isListed(person, admins)) return "admin";
  return isListed(person, readers) ? "read" : undefined;
}
