import { Command } from "commander";
import packageJson from "@/package.json" with { type: "json" };

/** The program before it has any commands. */
export const bareProgram = () =>
  new Command("advisor-ledger").description(packageJson.description).version(packageJson.version).exitOverride();
