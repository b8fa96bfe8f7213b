import type { Command } from "commander";
import { lacksOfContext, originName } from "@/lib/analysis/origin-names";
import { reportCommand } from "./command";
import { printTable, say } from "./print";

export function addContext(program: Command) {
  reportCommand(program, "context", "context", (result) => {
    const named = <Row extends Parameters<typeof originName>[0]>(rows: Row[]) =>
      rows.map((row) => ({ ...row, origin: originName(row) }));
    const figures = ["cost_usd", "share", "advisor_usd", "mean_tokens", "mean_requests"] as const;
    say(result.verdict, "");
    printTable(named(result.origins), ["origin", ...figures]);
    printTable(result.servers, ["server", ...figures]);
    printTable(result.sizes, ["over_tokens", "up_to_tokens", "requests", "cost_usd", "share"]);
    printTable(named(result.additions), ["origin", "tokens", "requests", "cost_usd", "conversation", "step"]);
    say(...lacksOfContext(result));
  });
}
