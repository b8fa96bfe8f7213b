import { count } from "@/lib/format";
import { inTurn, printHeading, printRatio } from "./measure";
import { ask, ledgerOf } from "./queries";

/** The same traffic with a tag that has many values. */
export async function manyValues(runs: number) {
  for (const size of [100_000, 1_000_000]) {
    const [teams, customers, requests] = [
      await ledgerOf(size),
      await ledgerOf(size, "customer"),
      await ledgerOf(size, "request"),
    ];
    printHeading(`Overview's data at ${count(teams.responses)} responses`, "with the teams alone");
    const overview = await inTurn(5 * runs, {
      teams: () => ask(teams, "overview"),
      customers: () => ask(customers, "overview"),
      requests: () => ask(requests, "overview"),
    });
    printRatio("with 20,000 customers", overview.customers, overview.teams, 2);
    printRatio("with a request id on each", overview.requests, overview.teams, 2);

    printHeading(`20,000 customers in ${count(customers.responses)} responses`, "a plain GROUP BY");
    const times = await inTurn(runs, {
      top: () => ask(customers, "ranking", { dimension: "tag:customer" }),
      one: () => ask(customers, "spend", { filter: "tag:customer=customer-7" }),
      plain: customers.plainGroupBy,
    });
    printRatio("the top 25", times.top, times.plain, 1);
    printRatio("spend filtered by one", times.one, times.plain, 0.1);
  }
}
