import type { SetAside, SettingsStore } from "@/lib/query/settings-store";
import { DEFAULT_WRITE_TOOLS } from "@/lib/usage/tools";
import type { Connection } from "../connection";
import { accessSettings } from "./access";
import { auditSettings } from "./audit";
import { billSettings } from "./billed";
import { budgetSettings } from "./budgets";
import { priceSettings } from "./prices";
import { teamSettings } from "./teams";
import { putSetting, readSetting } from "./values";
import { webhookSettings } from "./webhook";

const setAsideIn = (connection: Connection): SetAside[] => JSON.parse(readSetting(connection, "set_aside") ?? "[]");

export const settingsOn = (connection: Connection): SettingsStore => ({
  ...accessSettings(connection),
  ...auditSettings(connection),
  ...budgetSettings(connection),
  ...webhookSettings(connection),
  ...billSettings(connection),
  ...priceSettings(connection),
  ...teamSettings(connection),
  readRetention: async () => Number(readSetting(connection, "retention_days")) || undefined,
  saveRetention: (days) => connection.write(() => putSetting(connection, "retention_days", days?.toString())),
  readWriteTools: async () => readSetting(connection, "write_tools")?.split(",") ?? DEFAULT_WRITE_TOOLS,
  saveWriteTools: (tools) => connection.write(() => putSetting(connection, "write_tools", tools?.join())),
  listSetAside: async () => setAsideIn(connection),
  saveSetAside: (ids, reason) =>
    connection.write(() => {
      const others = setAsideIn(connection).filter(({ id }) => !ids.includes(id));
      putSetting(
        connection,
        "set_aside",
        JSON.stringify([...others, ...(reason ? ids.map((id) => ({ id, reason })) : [])]),
      );
    }),
});
