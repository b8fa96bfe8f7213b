import { machineZone } from "@/lib/calendar";
import type { DigestSchedule, WebhookSettings } from "@/lib/query/settings-store";

export const scheduleIn = async (settings: WebhookSettings): Promise<DigestSchedule> =>
  (await settings.readDigestSchedule()) ?? { day: "monday", tz: machineZone() };

/** Until a server has run, links lead to where one would be. */
export const siteUrlIn = async (settings: WebhookSettings) => (await settings.readSiteUrl()) ?? "http://127.0.0.1:3000";
