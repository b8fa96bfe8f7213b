import { parseOptions, refuseUnknown } from "@/lib/options";
import type { OpenLedger } from "@/lib/query/ledger";
import type { Actor } from "@/lib/query/settings-store";
import type { RawOptions } from "@/lib/reports";
import { createToken, revokeToken, showTokens } from "./access/tokens";
import type { Action } from "./action";
import { noteChange } from "./audit";
import { clearBill, fetchBill } from "./bill/actions";
import { markSubscription, unmarkSubscription } from "./bill/subscriptions";
import { deleteBudget, setBudget } from "./budgets/actions";
import { importHistory } from "./claude-code-history";
import { forget } from "./forget";
import { deleteImport } from "./imports";
import { closeMonth, reopenMonth } from "./months";
import { deleteDiscount, deletePrice, setDiscount, setPrice } from "./prices";
import { deleteRetention, prune, setRetention } from "./prune";
import { reopenStep, setAside } from "./set-aside";
import { assignTeam, mergeTeam, unassignTeam } from "./teams/actions";
import { deleteWebhook, scheduleDigest, setWebhook, showWebhook, testWebhook } from "./webhook/actions";
import { setWriteTools } from "./write-tools";

export const ACTIONS = {
  deleteImport,
  forget,
  prune,
  setRetention,
  deleteRetention,
  setAside,
  reopenStep,
  setWriteTools,
  assignTeam,
  unassignTeam,
  mergeTeam,
  markSubscription,
  unmarkSubscription,
  closeMonth,
  reopenMonth,
  importHistory,
  setPrice,
  deletePrice,
  setDiscount,
  deleteDiscount,
  setBudget,
  deleteBudget,
  showWebhook,
  setWebhook,
  deleteWebhook,
  testWebhook,
  scheduleDigest,
  showTokens,
  createToken,
  revokeToken,
  fetchBill,
  clearBill,
};

export type ActionName = keyof typeof ACTIONS;

export type Result<Name extends ActionName> = Awaited<ReturnType<(typeof ACTIONS)[Name]["run"]>>;

export type Act = <Name extends ActionName>(name: Name, options: RawOptions) => Promise<Result<Name>>;

/** Checks the options, runs an action in this thread, and notes it in the audit log. */
export const actingOn =
  (openLedger: OpenLedger, actor: Actor): Act =>
  async (name, given) => {
    const action: Action = ACTIONS[name];
    const options = parseOptions(action.options, refuseUnknown(action.options, given));
    const ledger = await openLedger();
    const result = await action.run(ledger, options);
    if (!action.changesNothing && !options.dry_run) await noteChange(ledger, actor, name, given);
    return result as never;
  };
