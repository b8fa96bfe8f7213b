import { Command } from "commander";
import packageJson from "@/package.json" with { type: "json" };
import { addAdvice } from "./advice";
import { addAnomalies } from "./anomalies";
import { addBackup } from "./backup";
import { addBill } from "./bill";
import { addBudget } from "./budget";
import { addCache } from "./cache";
import { addCheck } from "./check";
import { addCompare } from "./compare";
import { addConversations } from "./conversations";
import { addDigest } from "./digest";
import { addExplore } from "./explore";
import { addExport } from "./export";
import { addForget } from "./forget";
import { addImport } from "./import";
import { addImports } from "./imports";
import { addMove } from "./move";
import { addPrice } from "./price";
import { addProxy } from "./proxy";
import { addRecommend } from "./recommend";
import { addReport } from "./report";
import { addScores } from "./scores";
import { addServe } from "./serve";
import { addSimulate } from "./simulate";
import { addSuccess } from "./success";
import { addTeam } from "./team";
import { addToken } from "./token";

const COMMANDS = [
  addServe,
  addProxy,
  addImport,
  addImports,
  addReport,
  addExplore,
  addAdvice,
  addConversations,
  addCache,
  addSimulate,
  addRecommend,
  addCompare,
  addScores,
  addSuccess,
  addCheck,
  addExport,
  addTeam,
  addPrice,
  addBudget,
  addAnomalies,
  addDigest,
  addBill,
  addToken,
  addBackup,
  addMove,
  addForget,
];

export function createProgram(): Command {
  const program = new Command("advisor-ledger")
    .description(packageJson.description)
    .version(packageJson.version)
    .exitOverride();
  for (const add of COMMANDS) add(program);
  return program;
}
