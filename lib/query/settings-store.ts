// biome-ignore lint/style/noRestrictedImports: only a type.
import type { Scope } from "@/lib/admin/access/scope";
import type { Discount, OwnPrice, PriceBook } from "@/lib/usage/pricing/price-book";

export interface StoredToken {
  name: string;
  scope: Scope;
  hash: string;
  created_at: number;
}

export interface Budget {
  name: string;
  monthly_usd: string | null;
  max_truncation_percent: number | null;
  filter: string[];
  tz: string;
}

export interface Alert {
  budget: string;
  month: string;
  threshold: string;
}

/** One day and model of Anthropic's cost report. `model` is "" for other charges. */
export interface BilledRow {
  day: string;
  model: string;
  list_usd: string | null;
  charged_usd: string | null;
}

export interface AccessSettings {
  /** False where the name is taken. */
  addToken(token: StoredToken): Promise<boolean>;
  listTokens(): Promise<StoredToken[]>;
  isClosed(): Promise<boolean>;
  findToken(hash: string): Promise<StoredToken | undefined>;
  removeToken(name: string): Promise<boolean>;
  addSession(session: { hash: string; token_hash: string; expires_at: number }): Promise<void>;
  findSessionToken(hash: string): Promise<StoredToken | undefined>;
  removeSession(hash: string): Promise<unknown>;
}

export interface BudgetSettings {
  listBudgets(): Promise<Budget[]>;
  saveBudget(budget: Budget): Promise<void>;
  removeBudget(name: string): Promise<boolean>;
  /** True for the one process that is to send the alert. */
  claimAlert(alert: Alert): Promise<boolean>;
  releaseAlert(alert: Alert): Promise<unknown>;
  readWebhook(): Promise<{ url?: string; error?: string }>;
  saveWebhook(url: string | undefined): Promise<void>;
  noteWebhookError(error: string | undefined): Promise<void>;
}

export interface BillSettings {
  replaceBilledDays(days: string[], rows: BilledRow[]): Promise<void>;
  listBilled(from?: string, to?: string): Promise<BilledRow[]>;
  removeBilled(): Promise<boolean>;
}

/** Each change resolves to whether there was anything to change. */
export interface PriceSettings {
  priceBook(): Promise<PriceBook>;
  saveOwnPrice(price: OwnPrice): Promise<boolean>;
  removeOwnPrice(model: string, from?: string): Promise<boolean>;
  saveDiscount(discount: Discount): Promise<boolean>;
  removeDiscount(from?: string): Promise<boolean>;
}

/** What users set, as against what their logs said. */
export type SettingsStore = AccessSettings & BudgetSettings & BillSettings & PriceSettings;
