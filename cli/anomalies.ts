import type { Command } from "commander";
import { anomalyText } from "@/lib/analysis/anomalies/names";
import { reportCommand } from "./command";
import { say } from "./print";

export function addAnomalies(program: Command) {
  reportCommand(program, "anomalies", "anomalies", ({ verdict, anomalies }) =>
    say(verdict, ...anomalies.flatMap((one) => ["", anomalyText(one), one.kind === "runaway" && `  ${one.value}`])),
  );
}
