import * as z from "zod";
import { billFileOptions } from "@/lib/admin/bill/cells";
import { billDetails } from "@/lib/admin/bill/charges";
import { HEADROOM_SUMMARY, headroomOptions } from "@/lib/admin/budgets/headroom";
import { importHistory } from "@/lib/admin/claude-code-history";
import { TEAMS_FILE_SUMMARY } from "@/lib/admin/teams/actions";
import { LedgerError } from "@/lib/errors";
import { scoreUploadOptions } from "@/lib/ingest/scores/import-scores";
import { foundNothing, noScoreReason, nothingFoundReason } from "@/lib/ingest/summary";
import { uploadOptions } from "@/lib/ingest/upload";
import { parseOptions } from "@/lib/options";
import { EXPORT_SUMMARY, exportOptions } from "@/lib/reports/export";
import packageJson from "@/package.json" with { type: "json" };
import { acting, type Endpoint, fileResponse, reporting } from "./endpoint";
import { openApiDocument } from "./openapi";

const noOptions = z.object({});
const signInOptions = z.object({ token: z.string("It is missing.").trim().describe("A read or an admin token.") });

export const ENDPOINTS: Endpoint[] = [
  {
    method: "GET",
    path: "/health",
    scope: "public",
    summary: "Whether the server is up.",
    options: noOptions,
    answer: "health",
    handle: async () => ({ status: "ok" as const }),
  },
  {
    method: "GET",
    path: "/openapi.json",
    scope: "read",
    summary: "This API as an OpenAPI document.",
    options: noOptions,
    answer: "openApi",
    handle: async () => openApiDocument(ENDPOINTS, packageJson.version),
  },
  {
    method: "POST",
    path: "/session",
    scope: "public",
    summary: "Sign a browser in.",
    options: signInOptions,
    answer: "message",
    needsSocket: true,
    async handle({ request, response, options, gate }) {
      response.setHeader("set-cookie", await gate.signIn(request, parseOptions(signInOptions, options).token));
      return { message: "Signed in." };
    },
  },
  {
    method: "DELETE",
    path: "/session",
    scope: "read",
    summary: "Sign a browser out.",
    options: noOptions,
    answer: "message",
    needsSocket: true,
    async handle({ request, response, gate }) {
      response.setHeader("set-cookie", await gate.signOut(request));
      return { message: "Signed out." };
    },
  },
  {
    method: "POST",
    path: "/imports",
    scope: "ingest",
    summary: "Import the body: a log file of any supported form, or a form with several. Answers once it is stored.",
    options: uploadOptions,
    answer: "importLogs",
    takesFile: true,
    needsSocket: true,
    async handle({ request, response, options, engine, visitor, actor }) {
      const summary = await engine.importLogs(request, options, request.headers["content-type"] ?? "", visitor?.user);
      if (!options.sender) await engine.noteChange(actor, "importLogs", { import: summary.id });
      // A live batch may hold nothing but a compaction, or a note of what was lost.
      if (!foundNothing(summary) || (options.sender && summary.files_read > 0))
        return options.sender ? { ...summary, token_user: visitor?.user ?? null } : summary;
      response.statusCode = 422;
      return { error: { code: "unreadable", message: nothingFoundReason(summary) }, ...summary };
    },
  },
  reporting("/imports", "imports"),
  reporting("/imports/{id}", "importDetails"),
  acting("DELETE", "/imports/{id}", "deleteImport"),
  reporting("/senders", "senders"),
  {
    method: "POST",
    path: "/claude-code-history",
    scope: "admin",
    summary: importHistory.summary,
    options: importHistory.options,
    answer: "importHistory",
    needsSocket: true,
    async handle({ request, engine, gate, actor }) {
      // Only on an open server is the visitor sure to be at the machine whose home folder this reads.
      if ((await gate.admit(request, "admin"))?.name)
        throw new LedgerError("refused", "On a server that needs a token, run `advisor-ledger import` on its machine.");
      return engine.acting(actor)("importHistory", {});
    },
  },

  {
    method: "POST",
    path: "/scores",
    scope: "ingest",
    summary: "Import the body: scores as CSV or JSON Lines. Answers once they are stored.",
    options: scoreUploadOptions,
    answer: "importScores",
    takesFile: true,
    needsSocket: true,
    async handle({ request, response, options, engine, actor }) {
      const summary = await engine.importScores(request, options);
      if (!options.sender) await engine.noteChange(actor, "importScores", { import: summary.id });
      if (summary.scores_stored > 0) return summary;
      response.statusCode = 422;
      return { error: { code: "unreadable", message: noScoreReason(summary) }, ...summary };
    },
  },
  reporting("/success", "success"),

  reporting("/spend", "spend"),
  reporting("/explore", "explore"),
  reporting("/ranking", "ranking"),
  reporting("/overview", "overview"),
  reporting("/contents", "contents"),
  reporting("/dimensions", "filterValues"),
  reporting("/advice", "advice"),
  reporting("/outcomes", "outcomes"),
  reporting("/patterns", "patterns"),
  acting("PUT", "/write-tools", "setWriteTools"),
  reporting("/context", "context"),
  reporting("/responses/{id}", "response"),
  reporting("/conversations", "conversations"),
  reporting("/conversations/{id}", "conversation"),
  reporting("/cache", "cache"),
  reporting("/simulations", "simulation"),
  reporting("/simulations/caching", "caching"),
  reporting("/simulations/calculator", "calculator"),
  reporting("/simulations/cap", "cap"),
  reporting("/simulations/uses", "uses"),
  reporting("/simulations/compaction", "compaction"),
  reporting("/simulations/models", "otherModels"),
  reporting("/recommendations", "recommendations"),
  acting("PUT", "/set-aside", "setAside"),
  acting("DELETE", "/set-aside", "reopenStep"),
  reporting("/experiment", "experiment"),
  reporting("/compare", "compare"),
  reporting("/changes", "changes"),

  reporting("/statement", "statement"),
  acting("PUT", "/months", "closeMonth"),
  acting("DELETE", "/months", "reopenMonth"),
  acting("PUT", "/subscriptions", "markSubscription"),
  acting("DELETE", "/subscriptions", "unmarkSubscription"),
  {
    method: "GET",
    path: "/export",
    scope: "read",
    summary: EXPORT_SUMMARY,
    options: exportOptions,
    answer: "export",
    handle: async ({ options, engine, visitor }) =>
      fileResponse(
        engine.exportChunks(options, visitor?.only),
        "iterations",
        parseOptions(exportOptions, options).format,
        options,
      ),
  },

  reporting("/teams", "teams"),
  acting("PUT", "/teams", "assignTeam"),
  acting("DELETE", "/teams", "unassignTeam"),
  acting("POST", "/teams/merge", "mergeTeam"),
  {
    method: "POST",
    path: "/teams",
    scope: "admin",
    summary: TEAMS_FILE_SUMMARY,
    options: noOptions,
    answer: "importTeams",
    takesFile: true,
    needsSocket: true,
    async handle({ request, engine, actor }) {
      const stored = await engine.importTeams(request);
      await engine.noteChange(actor, "importTeams", { rule: stored.changed });
      return stored;
    },
  },
  acting("POST", "/forget", "forget"),

  acting("POST", "/prune", "prune"),
  acting("PUT", "/retention", "setRetention"),
  acting("DELETE", "/retention", "deleteRetention"),
  reporting("/prices", "prices"),
  acting("PUT", "/prices", "setPrice"),
  acting("DELETE", "/prices", "deletePrice"),
  acting("PUT", "/discounts", "setDiscount"),
  acting("DELETE", "/discounts", "deleteDiscount"),

  reporting("/budgets", "budgets"),
  reporting("/budgets/preview", "budgetPreview"),
  {
    method: "POST",
    path: "/headroom",
    scope: "ingest",
    summary: HEADROOM_SUMMARY,
    options: headroomOptions,
    answer: "headroom",
    needsSocket: true,
    handle: ({ options, engine, visitor }) => engine.headroom(options, { name: visitor?.name, user: visitor?.user }),
  },
  acting("PUT", "/budgets", "setBudget"),
  acting("DELETE", "/budgets", "deleteBudget"),
  acting("GET", "/webhook", "showWebhook"),
  acting("PUT", "/webhook", "setWebhook"),
  acting("DELETE", "/webhook", "deleteWebhook"),
  acting("POST", "/webhook/test", "testWebhook"),
  acting("PUT", "/webhook/digest", "scheduleDigest"),
  reporting("/anomalies", "anomalies"),
  reporting("/digest", "digest"),

  acting("GET", "/tokens", "showTokens"),
  acting("POST", "/tokens", "createToken"),
  acting("DELETE", "/tokens", "revokeToken"),
  reporting("/audit", "audit"),

  reporting("/bill", "bill"),
  {
    method: "POST",
    path: "/bill",
    scope: "admin",
    summary: "Store the Console's cost report, given as CSV in the body.",
    options: billFileOptions,
    answer: "importBill",
    takesFile: true,
    needsSocket: true,
    async handle({ request, options, engine, actor }) {
      const stored = await engine.importBill(request, options);
      await engine.noteChange(actor, "importBill", billDetails(stored));
      return stored;
    },
  },
  acting("POST", "/bill/fetch", "fetchBill"),
  acting("DELETE", "/bill", "clearBill"),
];
