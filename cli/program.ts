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
import { addPrice } from "./price";
import { programWith } from "./program-with";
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
  addForget,
];

export const createProgram = () => programWith(COMMANDS);
