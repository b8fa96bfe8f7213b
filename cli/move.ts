import type { Command } from "commander";
import { clickHouseAddress } from "@/db/clickhouse/address";
import { openLedger } from "@/db/open";
import { atTerminal, noteChange } from "@/lib/admin/audit";
import { LedgerError } from "@/lib/errors";
import { counted, dollars } from "@/lib/format";
import { storePath } from "@/lib/paths";
import { printJson, say } from "./print";
import { withProgress } from "./progress";

export function addMove(program: Command) {
  program
    .command("move")
    .description(
      "Move the usage from SQLite to the ClickHouse at ADVISOR_LEDGER_CLICKHOUSE_URL. If it is stopped, run it again.",
    )
    .option("--json", "Print one JSON value.")
    .action(async (flags) => {
      const address = clickHouseAddress();
      if (!address)
        throw new LedgerError("invalid_request", "Set ADVISOR_LEDGER_CLICKHOUSE_URL to the server to move to.");
      const [{ moveToClickHouse }, { answer }] = await Promise.all([
        import("@/db/move"),
        import("@/workers/in-thread"),
      ]);
      const moved = await withProgress((show) =>
        moveToClickHouse(storePath("ledger"), address, (share) => show?.(share, 1)),
      );
      await noteChange(await openLedger(), atTerminal(), "moveToClickhouse");
      const { total } = await answer("spend", {});
      if (flags.json) return printJson({ moved, total });
      say(
        moved
          ? "Both stores gave the same totals, and the usage is now in ClickHouse alone."
          : "The usage is in ClickHouse already.",
      );
      say(`It holds ${counted(total.responses, "response")}, which cost ${dollars(total.cost_usd)}.`);
    });
}
