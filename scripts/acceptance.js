// The acceptance cases lie beside the project where they are to be had. Later groups run only by name.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

const RUNNER = "../shared/acceptance/run.mjs";
const NAMED_GROUPS = ["client-costs", "more-logs", "verdicts", "context", "statement"];

if (existsSync(RUNNER))
  for (const groups of [[], NAMED_GROUPS]) execFileSync(process.execPath, [RUNNER, ...groups], { stdio: "inherit" });
