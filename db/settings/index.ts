import type { SettingsStore } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { accessSettings } from "./access";
import { billSettings } from "./billed";
import { budgetSettings } from "./budgets";
import { priceSettings } from "./prices";

export const settingsOn = (connection: Connection): SettingsStore => ({
  ...accessSettings(connection),
  ...budgetSettings(connection),
  ...billSettings(connection),
  ...priceSettings(connection),
});
