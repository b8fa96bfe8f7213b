import * as z from "zod";
import { lowerCase } from "@/lib/format";
import { isSafeUrl } from "@/lib/loopback";
import { parseOptions } from "@/lib/options";
import type { Person } from "@/lib/query/settings-store";
import type { Scope } from "@/lib/scope";

/** Each list holds addresses, domains as "@example.com" and groups as "group:NAME". */
export interface SignInSettings {
  issuer: string;
  clientId: string;
  clientSecret: string;
  readers: string[];
  admins: string[];
  /** Those who see only some teams, and those who see only their own usage. */
  teamReaders: { entry: string; team: string }[];
  ownReaders: string[];
  /** The claims that hold a person's groups. */
  groupClaims: string[];
  /** The admin vouches for every address that this issuer gives. */
  trustsAddresses: boolean;
}

const entries = (shape: RegExp, kinds: string) =>
  z
    .string()
    .default("")
    .transform((list) => list.split(",").flatMap((entry) => entry.trim() || []))
    .pipe(z.array(z.string().regex(shape, { error: ({ input }) => `"${input}" is not ${kinds}.` })));

/** Keycloak writes a group as a path. */
export const groupName = (name: string) => name.replace(/^\//, "");

const groupIn = (entry: string) => /^group:\/?(.+)/.exec(entry)?.[1];

const readers = entries(/^(?:group:.+|[^@\s*]*@[^@\s*]+)$/, "an address, @DOMAIN or group:NAME");

const required = z.string("It is missing.").trim();

const environment = z
  .object({
    ADVISOR_LEDGER_OIDC_ISSUER: required.refine(isSafeUrl, "It must be an https URL, or http on loopback."),
    ADVISOR_LEDGER_OIDC_CLIENT_ID: required,
    ADVISOR_LEDGER_OIDC_CLIENT_SECRET: required,
    ADVISOR_LEDGER_OIDC_READERS: readers,
    ADVISOR_LEDGER_OIDC_OWN_READERS: readers,
    ADVISOR_LEDGER_OIDC_TEAM_READERS: entries(
      /^(?:group:.+|[^@\s*]*@[^@\s*]+)=[^=]+$/,
      "like group:NAME=TEAM or ADDRESS=TEAM",
    ),
    ADVISOR_LEDGER_OIDC_GROUPS_CLAIM: z.string().trim().optional(),
    ADVISOR_LEDGER_OIDC_TRUST_ADDRESSES: z.stringbool("Use true or false.").default(false),
    ADVISOR_LEDGER_OIDC_ADMINS: entries(/^(?:group:.+|[^@\s*]+@[^@\s*]+)$/, "an address or group:NAME"),
  })
  .refine(
    (given) => Object.values(given).some((list) => Array.isArray(list) && list.length > 0),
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
    teamReaders: given.ADVISOR_LEDGER_OIDC_TEAM_READERS.map((text) => {
      const at = text.lastIndexOf("=");
      return { entry: text.slice(0, at).trim(), team: text.slice(at + 1).trim() };
    }),
    ownReaders: given.ADVISOR_LEDGER_OIDC_OWN_READERS,
    groupClaims: given.ADVISOR_LEDGER_OIDC_GROUPS_CLAIM
      ? [given.ADVISOR_LEDGER_OIDC_GROUPS_CLAIM]
      : ["groups", "roles"],
    trustsAddresses: given.ADVISOR_LEDGER_OIDC_TRUST_ADDRESSES,
  };
}

export const groupsNamedIn = ({ readers, admins, ownReaders, teamReaders }: SignInSettings) =>
  [...readers, ...admins, ...ownReaders, ...teamReaders.map(({ entry }) => entry)].flatMap(
    (entry) => groupIn(entry) ?? [],
  );

function matches({ email, groups, unverified }: Person, entry: string): boolean {
  const group = groupIn(entry);
  if (group) return groups.map(groupName).includes(group);
  return !unverified && (entry.startsWith("@") ? email.endsWith(lowerCase(entry)) : email === lowerCase(entry));
}

/** The widest access that a list gives. Undefined for someone whom none lets in. */
export function accessOf(person: Person, settings: SignInSettings): { scope: Scope; only?: string[] } | undefined {
  const isIn = (list: string[]) => list.some((entry) => matches(person, entry));
  if (isIn(settings.admins)) return { scope: "admin" };
  if (isIn(settings.readers)) return { scope: "read" };
  const teams = settings.teamReaders.flatMap(({ entry, team }) => (matches(person, entry) ? `team=${team}` : []));
  if (teams.length > 0) return { scope: "read", only: [...new Set(teams)] };
  return isIn(settings.ownReaders) && !person.unverified
    ? { scope: "read", only: [`user=${person.email}`] }
    : undefined;
}
