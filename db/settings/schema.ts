import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { LimitAction, LimitOutcome } from "@/lib/headroom";
import type { ClosedMonth } from "@/lib/query/closed-month";
import type { Actor, AuditEntry, WebhookOwner } from "@/lib/query/settings-store";
import type { Scope } from "@/lib/scope";

// What users set. A `from_day` of "" means always.

export const settings = sqliteTable("settings", { key: text().primaryKey(), value: text().notNull() });

export const ownPrices = sqliteTable(
  "own_prices",
  {
    model: text().notNull(),
    from_day: text().notNull(),
    input: text().notNull(),
    cache_read: text().notNull(),
    output: text().notNull(),
    min_cached_prompt: integer(),
  },
  (table) => [primaryKey({ columns: [table.model, table.from_day] })],
);

export const discounts = sqliteTable("discounts", { from_day: text().primaryKey(), percent: text().notNull() });

export const teamRules = sqliteTable(
  "team_rules",
  { dimension: text().notNull(), value: text().notNull(), from_day: text().notNull(), team: text() },
  (table) => [primaryKey({ columns: [table.dimension, table.value, table.from_day] })],
);

export const tokens = sqliteTable("tokens", {
  name: text().primaryKey(),
  scope: text().$type<Scope>().notNull(),
  user: text(),
  hash: text().notNull().unique(),
  created_at: integer().notNull(),
  filter: text({ mode: "json" }).$type<string[]>().notNull().default([]),
});

export const sessions = sqliteTable("sessions", {
  hash: text().primaryKey(),
  token_hash: text().notNull(),
  expires_at: integer().notNull(),
});

/** The sessions of those who signed in through the provider. */
export const personSessions = sqliteTable("person_sessions", {
  hash: text().primaryKey(),
  email: text().notNull(),
  groups: text({ mode: "json" }).$type<string[]>().notNull(),
  expires_at: integer().notNull(),
  unverified: integer({ mode: "boolean" }).notNull().default(false),
});

export const budgets = sqliteTable("budgets", {
  name: text().primaryKey(),
  monthly_usd: text(),
  max_truncation_percent: real(),
  filter: text({ mode: "json" }).$type<string[]>().notNull(),
  tz: text().notNull(),
  daily_usd: text(),
  on_limit: text().$type<LimitAction>().notNull().default("warn"),
  each: text(),
});

/** What senders did at a limit. `serial` rises with every report, so that others can ask for what is new. */
export const limitEvents = sqliteTable(
  "limit_events",
  {
    id: text().primaryKey(),
    serial: integer().notNull(),
    token: text().notNull(),
    budget: text(),
    outcome: text().$type<LimitOutcome>().notNull(),
    conversation: text(),
    value: text(),
    requests: integer().notNull(),
    last_at: integer().notNull(),
  },
  (table) => [
    index("limit_events_by_serial").on(table.serial),
    index("limit_events_by_budget").on(table.budget, table.last_at),
  ],
);

/** The webhooks that take a budget's or a team's alerts in place of the main one. */
export const ownWebhooks = sqliteTable(
  "own_webhooks",
  { owner: text().$type<WebhookOwner["owner"]>().notNull(), name: text().notNull(), url: text().notNull() },
  (table) => [primaryKey({ columns: [table.owner, table.name] })],
);

/** Each message that was offered to the webhook. */
export const deliveries = sqliteTable("deliveries", { key: text().primaryKey(), error: text(), retry_at: integer() });

/** Anthropic's cost report. It stands beside logged spend and never adds into it. `model` is "" for other charges. */
export const billed = sqliteTable(
  "billed",
  {
    day: text().notNull(),
    workspace: text().notNull().default(""),
    model: text().notNull(),
    list_usd: text(),
    charged_usd: text(),
    product: text().notNull().default(""),
    fetched: integer({ mode: "boolean" }).notNull().default(false),
  },
  (table) => [primaryKey({ columns: [table.day, table.workspace, table.model, table.product, table.fetched] })],
);

export const closedMonths = sqliteTable("closed_months", {
  month: text().primaryKey(),
  body: text({ mode: "json" }).$type<ClosedMonth>().notNull(),
});

export const audit = sqliteTable("audit", {
  id: integer().primaryKey({ autoIncrement: true }),
  at: integer().notNull(),
  who: text(),
  via: text().$type<Actor["via"]>().notNull(),
  action: text().notNull(),
  details: text({ mode: "json" }).$type<AuditEntry["details"]>().notNull(),
});
