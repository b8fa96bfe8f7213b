import { LedgerError } from "@/lib/errors";

export interface ClickHouseAddress {
  /** Of the HTTP interface, with the user and password if there are any. */
  url: URL;
  cluster: string | undefined;
}

/** Undefined where usage is to stay in SQLite. No message quotes the URL, which can hold a password. */
export function clickHouseAddress(env = process.env): ClickHouseAddress | undefined {
  const { ADVISOR_LEDGER_CLICKHOUSE_URL: text, ADVISOR_LEDGER_CLICKHOUSE_CLUSTER: cluster } = env;
  if (!text) return undefined;
  const url = URL.parse(text);
  if (!url || !["http:", "https:"].includes(url.protocol) || url.pathname !== "/" || url.search) {
    throw new LedgerError(
      "invalid_request",
      "ADVISOR_LEDGER_CLICKHOUSE_URL must look like https://USER:PASSWORD@HOST:8443. It names no database, since the ledger makes its own.",
    );
  }
  if (/%(?![\da-f]{2})/i.test(`${url.username}:${url.password}`)) {
    throw new LedgerError(
      "invalid_request",
      "The user or password in ADVISOR_LEDGER_CLICKHOUSE_URL has a percent sign, which must be written as %25.",
    );
  }
  if (cluster && !/^[\w.-]+$/.test(cluster)) {
    throw new LedgerError(
      "invalid_request",
      "ADVISOR_LEDGER_CLICKHOUSE_CLUSTER may hold only letters, digits, dots, dashes and underscores.",
    );
  }
  return { url, cluster: cluster || undefined };
}
