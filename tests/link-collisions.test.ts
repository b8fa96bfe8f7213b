import { expect, test, vi } from "vitest";
import { linksOf } from "@/lib/usage/derive/links";
import { openTestLedger } from "./support/ledger";
import { message, record } from "./support/logs";

// Real keys collide too seldom to be seen, so here there are only seven.
vi.mock("@/db/common/link-keys", async (importOriginal) => {
  const real = await importOriginal();
  const keyOf = (link) => real.keyOf(link) % 7;
  function linkKeysOf(copy) {
    const { has, wants } = linksOf(copy);
    return { has: has.map(keyOf), wants: wants.map(keyOf) };
  }
  return { keyOf, linkKeysOf };
});

test("links that share a key neither double a response nor keep a removed one", async () => {
  const log = (first, minutes) =>
    Array.from({ length: 20 }, (_, index) => record(message(first + index), minutes + index));
  const ledger = await openTestLedger();
  const { id } = await ledger.add(log(0, 0));
  expect(await ledger.add(log(10, 60))).toMatchObject({ responses_new: 10, responses_known: 10 });
  await ledger.usage.retract(id);
  expect(await ledger.total()).toMatchObject({ responses: 20, cost_usd: "0.06" });
  expect(await ledger.add(log(5, 120))).toMatchObject({ responses_new: 5, responses_known: 15 });
  expect((await ledger.ask("conversations")).conversations).toHaveLength(25);
});
