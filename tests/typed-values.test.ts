import { expect, test } from "vitest";
import { decimal, parseOptions, wholeNumber } from "@/lib/options";
import { ledgerWith } from "./support/ledger";
import { counts, message, record } from "./support/logs";

test("numbers are taken as people type them, unless they read two ways", () => {
  const amount = (text) => parseOptions(decimal(6, 1e9, "$"), text);
  expect(["1,000", "$5", " $ 1,234.50 ", "5 USD", 0.5].map(amount)).toEqual(["1000", "5", "1234.5", "5", "0.5"]);
  expect(parseOptions(decimal(4, 100, "%"), "10 %")).toBe("10");
  expect(parseOptions(wholeNumber(1, 9999), "2,048")).toBe(2048);
  for (const text of ["1,5", "0,125", "1.000,50"]) expect(() => amount(text)).toThrow("decimals or thousands");
  expect(() => amount("10%")).toThrow("must be a number");
});

test.each(["claude-sonnet-5-5", "sonnet-5-5"])("%s is priced under the name that the pages show", async (model) => {
  const ledger = await ledgerWith([record(message("a", counts(1_000_000), { model }))]);
  await ledger.act("setPrice", { model: "sonnet-5-5", input: 1, cache_read: 0.1, output: 5 });
  expect((await ledger.total()).cost_usd).toBe("1");
  await ledger.act("deletePrice", { model: "sonnet-5-5" });
  expect((await ledger.ledger()).book.ownPrices).toEqual([]);
});
