import { expect, test } from "vitest";
import { clickHouseAddress } from "@/db/clickhouse/address";

test("an unset or empty variable means SQLite", () => {
  for (const url of [undefined, ""]) expect(clickHouseAddress({ ADVISOR_LEDGER_CLICKHOUSE_URL: url })).toBeUndefined();
});

test.each([
  "clickhouse://u:SECRET@host:9000",
  "https://u:SECRET@host/analytics",
  "u:SECRET@host",
  "http://host?password=SECRET",
])("%s is refused, and not quoted", (url) => {
  const read = () => clickHouseAddress({ ADVISOR_LEDGER_CLICKHOUSE_URL: url });
  expect(read).toThrow("must look like");
  expect(read).not.toThrow("SECRET");
});

test("a password with a bare percent sign is refused with the way out", () => {
  expect(() => clickHouseAddress({ ADVISOR_LEDGER_CLICKHOUSE_URL: "http://u:100%sure@host" })).toThrow("%25");
  expect(clickHouseAddress({ ADVISOR_LEDGER_CLICKHOUSE_URL: "http://u:100%25sure@host" }).url.host).toBe("host");
});

test("a cluster's name cannot carry SQL", () => {
  const env = { ADVISOR_LEDGER_CLICKHOUSE_URL: "http://host:8123", ADVISOR_LEDGER_CLICKHOUSE_CLUSTER: "main' --" };
  expect(() => clickHouseAddress(env)).toThrow("may hold only");
});
