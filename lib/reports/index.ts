import { advice, outcomes } from "./advice";
import { cap } from "./advice-cap";
import { caching, calculator } from "./advisor-caching";
import { anomalies } from "./anomalies";
import { audit } from "./audit";
import { bill } from "./bill";
import { budgetPreview } from "./budget-preview";
import { budgets } from "./budgets";
import { cache } from "./cache";
import { uses } from "./call-limits";
import { changes } from "./changes";
import { compaction } from "./compaction";
import { compare } from "./compare";
import { contents, filterValues } from "./contents";
import { context } from "./context";
import { conversation, conversations } from "./conversations";
import { digest } from "./digest";
import { drivers } from "./drivers";
import { experiment } from "./experiment";
import { explore } from "./explore";
import { importDetails, imports } from "./imports";
import { otherModels } from "./other-models";
import { overview } from "./overview";
import { patterns } from "./patterns";
import { recommendations } from "./plans";
import { prices } from "./prices";
import { ranking } from "./ranking";
import { response } from "./response";
import { senders } from "./senders";
import { simulation } from "./simulator";
import { spend } from "./spend";
import { statement } from "./statement";
import { success } from "./success";
import { teams } from "./teams";

export const REPORTS = {
  overview,
  spend,
  explore,
  ranking,
  advice,
  outcomes,
  patterns,
  response,
  conversations,
  conversation,
  context,
  cache,
  simulation,
  caching,
  calculator,
  cap,
  uses,
  compaction,
  otherModels,
  recommendations,
  compare,
  drivers,
  changes,
  statement,
  teams,
  imports,
  importDetails,
  success,
  experiment,
  senders,
  prices,
  budgets,
  budgetPreview,
  anomalies,
  digest,
  bill,
  audit,
  contents,
  filterValues,
};

export type ReportName = keyof typeof REPORTS;

export type Answer<Name extends ReportName> = Awaited<ReturnType<(typeof REPORTS)[Name]["run"]>>;

/** Options as a user gave them, not yet checked. */
export type RawOptions = Record<string, unknown>;

export type Ask = <Name extends ReportName>(name: Name, options: RawOptions) => Promise<Answer<Name>>;
