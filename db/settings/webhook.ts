import { crc32 } from "node:zlib";
import { and, eq, inArray, isNotNull, lte, sql } from "drizzle-orm";
import type { WebhookSettings } from "@/lib/query/settings-store";
import type { Connection } from "../connection";
import { deliveries, ownWebhooks } from "./schema";
import { putSetting, readSetting } from "./values";

const hasFailed = isNotNull(deliveries.error);

export function webhookSettings(connection: Connection): WebhookSettings {
  const { orm } = connection;
  const turnOf = (url: string) => `webhook_free_at ${crc32(url)}` as const;
  const hold = (url: string, ms: number) => putSetting(connection, turnOf(url), String(Date.now() + ms));
  return {
    readDigestSchedule: async () => JSON.parse(readSetting(connection, "digest_schedule") ?? "null") ?? undefined,
    saveDigestSchedule: (schedule) =>
      connection.write(() => putSetting(connection, "digest_schedule", JSON.stringify(schedule))),
    readSiteUrl: async () => readSetting(connection, "site_url"),
    saveSiteUrl: (url) => connection.write(() => putSetting(connection, "site_url", url)),
    readWebhook: async () => readSetting(connection, "webhook_url"),
    listOwnWebhooks: async () => orm.select().from(ownWebhooks).orderBy(ownWebhooks.owner, ownWebhooks.name).all(),
    saveWebhook: (url, of) =>
      connection.write(() => {
        if (of)
          orm
            .delete(ownWebhooks)
            .where(and(eq(ownWebhooks.owner, of.owner), eq(ownWebhooks.name, of.name)))
            .run();
        else putSetting(connection, "webhook_url", url);
        if (of && url) orm.insert(ownWebhooks).values({ owner: of.owner, name: of.name, url }).run();
        orm.delete(deliveries).where(hasFailed).run();
      }),
    findDelivery: async (key) => orm.select().from(deliveries).where(eq(deliveries.key, key)).get(),
    listDeliveryKeys: async (keyStart) =>
      connection.statement("select key from deliveries where instr(key, ?) = 1").pluck().all(keyStart) as string[],
    renameDelivery: (key, newKey) =>
      connection.write(() =>
        connection.statement("update or replace deliveries set key = ? where key = ?").run(newKey, key),
      ),
    listFailedDeliveries: async () => orm.select().from(deliveries).where(hasFailed).all(),
    claimDelivery(key, now) {
      const claim = orm
        .insert(deliveries)
        .values({ key })
        .onConflictDoUpdate({
          target: deliveries.key,
          set: { error: null, retry_at: null },
          setWhere: lte(deliveries.retry_at, now),
        });
      return connection.write(() => claim.run().changes > 0);
    },
    saveDelivery: (delivery) =>
      connection.write(() => orm.update(deliveries).set(delivery).where(eq(deliveries.key, delivery.key)).run()),
    forgetDeliveries: (keyStart) =>
      connection.write(() => orm.delete(deliveries).where(sql`instr(${deliveries.key}, ${keyStart}) = 1`).run()),
    forgetFailedDeliveries: (keys) =>
      connection.write(() =>
        orm
          .delete(deliveries)
          .where(and(hasFailed, inArray(deliveries.key, keys)))
          .run(),
      ),
    takeWebhookTurn: (url, ms) =>
      connection.write(() => {
        const wait = Math.max(0, Number(readSetting(connection, turnOf(url)) ?? 0) - Date.now());
        if (wait === 0) hold(url, ms);
        return wait;
      }),
    holdWebhook: (url, ms) => connection.write(() => hold(url, ms)),
  };
}
