import type { Weekday } from "@/lib/calendar";
import type { LimitAction, LimitEvent, LimitOutcome } from "@/lib/headroom";
import type { Scope } from "@/lib/scope";
import type { Discount, OwnPrice, PriceBook } from "@/lib/usage/pricing/price-book";
import type { TeamRule } from "@/lib/usage/teams";
import type { ClosedMonth } from "./closed-month";

export interface StoredToken {
  name: string;
  scope: Scope;
  /** The person that it was made for. */
  user: string | null;
  hash: string;
  created_at: number;
  /** For a read token: what it is limited to, as DIMENSION=VALUE. */
  filter: string[];
}

/** Someone who has signed in through the provider. */
export interface Person {
  email: string;
  groups: string[];
  /** Nothing vouches for the address, so it is only a name to show. */
  unverified?: boolean;
}

export interface Budget {
  name: string;
  monthly_usd: string | null;
  max_truncation_percent: number | null;
  filter: string[];
  tz: string;
  daily_usd: string | null;
  on_limit: LimitAction;
  /** A dimension, each of whose values has the limits to itself. */
  each: string | null;
}

export interface WebhookOwner {
  owner: "budget" | "team";
  name: string;
}

/** A message for the webhook that has been tried. Without an error it was sent; with one and no `retry_at`, refused. */
export interface Delivery {
  key: string;
  error: string | null;
  retry_at: number | null;
}

/** One day, workspace and model of Anthropic's cost report. */
export interface BilledRow {
  day: string;
  /** "" where the report covers the whole organisation. */
  workspace: string;
  /** "" for other charges. */
  model: string;
  list_usd: string | null;
  charged_usd: string | null;
  /** "" for the API and Claude Code, which logs can explain. */
  product: string;
  /** The row came from Anthropic's API, whose report covers every workspace. */
  fetched: boolean;
}

export const coversAll = ({ fetched, workspace }: BilledRow) => fetched || workspace === "";

/** Claude Code's usage with this label is paid by a subscription. */
export interface Subscription {
  dimension: string;
  value: string;
}

/** Who makes a change. Nobody is named on a server that needs no token. */
export interface Actor {
  who: string | null;
  via: "page" | "api" | "command";
}

export interface AuditEntry extends Actor {
  id: number;
  at: number;
  action: string;
  /** Each option as NAME=VALUE. */
  details: string[];
}

export interface AuditSettings {
  addAuditEntry(entry: Omit<AuditEntry, "id">): Promise<unknown>;
  /** The latest first. */
  listAuditEntries(page?: { before?: number; limit: number }): Promise<AuditEntry[]>;
  /** Only forgetting a name changes an entry. */
  unnameAuditEntries(entries: Pick<AuditEntry, "id" | "who" | "details">[]): Promise<unknown>;
}

export interface AccessSettings {
  /** False where the name is taken. */
  addToken(token: StoredToken): Promise<boolean>;
  listTokens(): Promise<StoredToken[]>;
  /** Whether there has ever been a token, or sign-in through a provider. */
  isClosed(): Promise<boolean>;
  close(): Promise<void>;
  findToken(hash: string): Promise<StoredToken | undefined>;
  changeToken(hash: string, changes: Pick<StoredToken, "name" | "user" | "filter">): Promise<unknown>;
  removeToken(name: string, keepAnAdmin: boolean): Promise<boolean | "last_admin">;
  addSession(session: { hash: string; token_hash: string; expires_at: number }): Promise<void>;
  findSessionToken(hash: string): Promise<StoredToken | undefined>;
  addPersonSession(session: Person & { hash: string; expires_at: number }): Promise<void>;
  findSessionPerson(hash: string): Promise<Person | undefined>;
  /** The address of everyone who has a session through the provider. */
  listSignedIn(): Promise<string[]>;
  signOutPerson(email: string): Promise<unknown>;
  removeSession(hash: string): Promise<unknown>;
}

export interface BudgetSettings {
  listBudgets(): Promise<Budget[]>;
  saveBudget(budget: Budget, formerName?: string): Promise<void>;
  removeBudget(name: string): Promise<boolean>;
  /** `token` names the token that reported them. Only the latest 100,000 of the last 90 days are kept. */
  saveLimitEvents(events: LimitEvent[], token: string): Promise<void>;
  /** The latest first. Null is the budget of the senders' own limits. */
  listLimitEvents(budget: string | null, since: number, limit: number): Promise<LimitEvent[]>;
  countLimitEvents(budget: string | null, since: number): Promise<{ outcome: LimitOutcome; requests: number }[]>;
  /** The conversations from which a budget took the advisor, in the order in which that token reported them. */
  listWithoutAdvisor(token: string, afterSerial: number): Promise<(LimitEvent & { serial: number })[]>;
  /** Every event that names a conversation or a value. */
  listNamingEvents(): Promise<LimitEvent[]>;
  unnameLimitEvents(ids: string[]): Promise<unknown>;
}

export interface DigestSchedule {
  day: Weekday;
  tz: string;
}

export interface WebhookSettings {
  readDigestSchedule(): Promise<DigestSchedule | undefined>;
  saveDigestSchedule(schedule: DigestSchedule): Promise<void>;
  /** Where the server was last reached, for the links in messages. */
  readSiteUrl(): Promise<string | undefined>;
  saveSiteUrl(url: string): Promise<void>;
  readWebhook(): Promise<string | undefined>;
  saveWebhook(url: string | undefined, of?: WebhookOwner): Promise<void>;
  listOwnWebhooks(): Promise<(WebhookOwner & { url: string })[]>;
  findDelivery(key: string): Promise<Delivery | undefined>;
  listDeliveryKeys(keyStart: string): Promise<string[]>;
  renameDelivery(key: string, newKey: string): Promise<unknown>;
  listFailedDeliveries(): Promise<Delivery[]>;
  /** Marks a message as sent, unless it is not due. True for the one process that is to send it. */
  claimDelivery(key: string, now: number): Promise<boolean>;
  saveDelivery(delivery: Delivery): Promise<unknown>;
  /** Forgets every message whose key starts so, which may then be sent again. */
  forgetDeliveries(keyStart: string): Promise<unknown>;
  forgetFailedDeliveries(keys: string[]): Promise<unknown>;
  /** Keeps all processes from the webhook for a while and resolves to 0, or else to how long it is still held. */
  takeWebhookTurn(url: string, ms: number): Promise<number>;
  holdWebhook(url: string, ms: number): Promise<void>;
}

export interface BillSettings {
  /**
   * Each day of `rows` replaces that day of their workspaces' files, or all of it where they cover the organisation.
   * `quietDays` are stored only where nothing is yet.
   */
  replaceBilled(rows: BilledRow[], quietDays: BilledRow[]): Promise<void>;
  listBilled(from?: string, to?: string): Promise<BilledRow[]>;
  listBilledMonths(): Promise<string[]>;
  listWorkspaces(): Promise<string[]>;
  renameWorkspace(name: string, newName: string): Promise<unknown>;
  removeBilled(): Promise<boolean>;
  listSubscriptions(): Promise<Subscription[]>;
  saveSubscriptions(all: Subscription[]): Promise<unknown>;
  listClosedMonths(): Promise<ClosedMonth[]>;
  saveClosedMonth(closed: ClosedMonth): Promise<unknown>;
  removeClosedMonth(month: string): Promise<boolean>;
}

/** Each change resolves to whether there was anything to change. */
export interface PriceSettings {
  priceBook(): Promise<PriceBook>;
  saveOwnPrice(price: OwnPrice): Promise<boolean>;
  removeOwnPrice(model: string, from?: string): Promise<boolean>;
  saveDiscount(discount: Discount): Promise<boolean>;
  removeDiscount(from?: string): Promise<boolean>;
}

/** A change takes effect on all history, and so changes the store's revision. */
export interface TeamSettings {
  listTeamRules(): Promise<TeamRule[]>;
  /** Each replaces any rule for the same value and day. */
  saveTeamRules(rules: TeamRule[]): Promise<void>;
  removeTeamRule(rule: Omit<TeamRule, "team">): Promise<boolean>;
}

export interface RetentionSettings {
  /** For how many days usage is kept. Undefined means for ever. */
  readRetention(): Promise<number | undefined>;
  saveRetention(days: number | undefined): Promise<void>;
}

/** A step of a plan that an admin has decided against. */
export interface SetAside {
  id: string;
  reason: string;
}

export interface PlanSettings {
  /** The tools that count as writes, by default DEFAULT_WRITE_TOOLS. */
  readWriteTools(): Promise<string[]>;
  saveWriteTools(tools: string[] | undefined): Promise<void>;
  listSetAside(): Promise<SetAside[]>;
  /** Without a reason, those steps are open again. */
  saveSetAside(ids: string[], reason: string | undefined): Promise<void>;
}

/** What users set, as against what their logs said. */
export type SettingsStore = AccessSettings &
  AuditSettings &
  BudgetSettings &
  WebhookSettings &
  BillSettings &
  PriceSettings &
  TeamSettings &
  RetentionSettings &
  PlanSettings;
