import type { Command } from "commander";
import { addAdvice } from "./advice";
import { addAnomalies } from "./anomalies";
import { addBackup } from "./backup";
import { bareProgram } from "./bare-program";
import { addBill } from "./bill";
import { addBudget } from "./budget";
import { addCache } from "./cache";
import { addCheck } from "./check";
import { addCompare } from "./compare";
import { addContext } from "./context";
import { addConversations } from "./conversations";
import { addDigest } from "./digest";
import { addExplore } from "./explore";
import { addExport } from "./export";
import { addForget, addPrune } from "./forget";
import { addImports } from "./imports";
import { addImport } from "./local-import";
import { addMcp } from "./mcp";
import { addMove } from "./move";
import { addPrice } from "./price";
import { addProxy } from "./proxy";
import { addRecommend } from "./recommend";
import { addReport } from "./report";
import { addScores } from "./scores";
import { addServe } from "./serve";
import { addSimulate } from "./simulate";
import { addStatement } from "./statement";
import { addSuccess } from "./success";
import { addTeam } from "./team";
import { addAudit, addToken } from "./token";

/** By their heading in the help. */
const COMMANDS = {
  "Start, and bring in logs:": [addServe, addImport, addImports, addProxy, addScores],
  "See where the money goes:": [
    addReport,
    addExplore,
    addCompare,
    addConversations,
    addContext,
    addAdvice,
    addAnomalies,
    addDigest,
    addExport,
    addMcp,
  ],
  "Decide what to change:": [addRecommend, addCache, addSimulate, addSuccess, addCheck],
  "Run it for a team:": [
    addTeam,
    addPrice,
    addBudget,
    addStatement,
    addBill,
    addToken,
    addAudit,
    addBackup,
    addMove,
    addForget,
    addPrune,
  ],
};

const FIRST_STEPS = `
First steps:
  advisor-ledger recommend --data sample     Try it on synthetic data
  advisor-ledger import ~/.claude/projects   Import Claude Code's history
  advisor-ledger serve                       Open the dashboard

Add --help to any command to see its options.`;

export function createProgram(): Command {
  const program = bareProgram().commandsGroup("Help:").helpCommand(true).addHelpText("after", FIRST_STEPS);
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program);
  }
  return program;
}
