import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { alertKey } from "@/lib/admin/budgets/alerts";
import { openTestLedger } from "./support/ledger";
import { sandbox } from "./support/sandbox";

test("a store of the first format keeps its bill, its sent alerts and prices under short names", async () => {
  const path = join(sandbox().folder, "ledger.db");
  new Database(path)
    .exec(readFileSync("db/migrations/0000_start.sql", "utf8"))
    .exec(`pragma user_version = 1;
      insert into billed values ('2026-11-02', 'claude-opus-5', '10', '9');
      insert into budget_alerts values ('The "café"', '2026-11', 'over');
      insert into own_prices values ('sonnet-5-5', '', '1', '0.1', '5', null)`)
    .close();
  const ledger = await openTestLedger(path);
  expect((await ledger.ask("bill")).total).toMatchObject({ billed_usd: "10", charged_usd: "9" });
  expect(await ledger.settings.findDelivery(alertKey('The "café"', "over", "2026-11"))).toMatchObject({ error: null });
  await ledger.act("deletePrice", { model: "sonnet-5-5" });
  expect((await ledger.ledger()).book.ownPrices).toEqual([]);
});

test("a read token that was made for a person sees only their usage after the upgrade", async () => {
  const path = join(sandbox().folder, "ledger.db");
  copyFileSync("tests/fixtures/format-2.db", path);
  new Database(path)
    .exec(
      "insert into tokens (name, scope, user, hash, created_at) values ('r', 'read', 'u1', 'h1', 0), ('s', 'ingest', 'u1', 'h2', 0)",
    )
    .close();
  const { tokens } = await (await openTestLedger(path)).act("showTokens");
  expect(tokens.map(({ filter }) => filter)).toEqual([[], ["user=u1"], []]);
});
