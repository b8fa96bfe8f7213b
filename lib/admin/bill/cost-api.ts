import type Client from "@anthropic-ai/sdk";
import * as z from "zod";
import { addDays, utcDay } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { fetchOut } from "@/lib/outgoing";
import { parseUsd } from "@/lib/usage/pricing/money";
import type { Charge } from "./charges";
import { queryWindows } from "./windows";

const PAGE_ROWS = 1000;
const RETRIES = 5;
/** The API's own usage has no product. */
const LOGGED_PRODUCTS = ["claude_code", "api"];

const cents = z
  .string()
  .regex(/^-?\d+(?:\.\d+)?(?:e[-+]?\d\d?)?$/i)
  .transform((text) => parseUsd(text) / 100n);

/** The SDK takes any answer with status 200 for a page, and one without rows would erase the stored days. */
const reportPage = z
  .object({
    data: z.array(
      z.object({
        starting_at: z.iso.datetime({ offset: true }),
        group: z.object({
          model: z.string().nullish(),
          cost_type: z.string().nullish(),
          workspace_id: z.string().nullish(),
          product: z.string().nullish(),
        }),
        cost: z.object({ amount: cents, list_amount: cents.nullish() }),
      }),
    ),
    /** Null while Anthropic has no figures yet. */
    data_refreshed_at: z.iso.datetime({ offset: true }).nullish(),
    has_more: z.boolean(),
    next_page: z.string().nullish(),
  })
  .refine((page) => !page.has_more || page.next_page);

const refusal = z.object({ error: z.object({ message: z.string() }) });

const notStored = (what: string, more = "") =>
  new LedgerError("upstream", `Anthropic's cost report ${what}, so nothing was stored.${more}`);

/** The Console's CSV goes by names, so one rule serves both. A key that may only read the report leaves the ids. */
async function workspaceNames(client: Client) {
  const names = new Map<string, string>();
  try {
    for await (const { id, name } of client.beta.organization.workspaces.list({ include_archived: true }))
      names.set(id, name.normalize("NFC"));
  } catch (error) {
    if (![401, 403, 404].includes((error as { status: number }).status))
      throw notStored("could not name its workspaces");
  }
  return names;
}

/** Anthropic's cost report for some UTC days, both included. The key is read here, and goes nowhere else. */
export async function fetchCharges(from: string, to: string) {
  const apiKey = process.env.ANTHROPIC_ADMIN_KEY;
  if (!apiKey)
    throw new LedgerError(
      "refused",
      "Set ANTHROPIC_ADMIN_KEY in the environment, to an Admin key or one with read:analytics.",
    );
  const { default: Anthropic } = await import("@anthropic-ai/sdk");
  const client = new Anthropic({ apiKey, authToken: null, maxRetries: RETRIES, logLevel: "off", fetch: fetchOut });
  const charges: Charge[] = [];
  /** The days from this one on are not billed yet, or only in part. */
  let unbilledFrom = addDays(to, 1);
  try {
    for (const window of queryWindows(from, to)) {
      let page: string | undefined;
      do {
        const response = await client.beta.organization.analytics.cost
          .list({
            starting_at: `${window.from}T00:00:00Z`,
            ending_at: `${addDays(window.to, 1)}T00:00:00Z`,
            time_bucket_width: "1d",
            group_by: ["model", "cost_type", "workspace_id", "product"],
            limit: PAGE_ROWS,
            page,
          })
          .asResponse();
        const answer = reportPage.safeParse(await response.json().catch(() => undefined)).data;
        if (!answer) throw notStored("came back as something else", " Check any proxy, and ANTHROPIC_BASE_URL.");
        const refreshed = answer.data_refreshed_at;
        const firstOpen = refreshed === null ? window.from : refreshed && utcDay(Date.parse(refreshed));
        if (firstOpen && firstOpen < unbilledFrom) unbilledFrom = firstOpen;
        for (const { starting_at, group, cost } of answer.data) {
          charges.push({
            day: starting_at.slice(0, 10),
            workspace: group.workspace_id ?? "",
            product: group.product && !LOGGED_PRODUCTS.includes(group.product) ? group.product : undefined,
            fetched: true,
            model: group.cost_type === "web_search" ? null : (group.model ?? null),
            list: cost.list_amount ?? null,
            charged: cost.amount,
          });
        }
        page = answer.has_more ? (answer.next_page ?? undefined) : undefined;
      } while (page);
    }
  } catch (error) {
    if (!(error instanceof Anthropic.APIError)) throw error;
    const hint = [401, 403].includes(error.status) ? " It needs an Admin key, or one with read:analytics." : "";
    const said = refusal.safeParse(error.error).data?.error.message.replaceAll(apiKey, "the key").slice(0, 300);
    throw notStored(
      error.status ? `answered ${error.status}` : "could not be reached",
      hint + (said ? ` It said: ${said}` : ""),
    );
  }
  const names = charges.some(({ workspace }) => workspace) ? await workspaceNames(client) : undefined;
  const named = charges.map((charge) => ({ ...charge, workspace: names?.get(charge.workspace) ?? charge.workspace }));
  return { charges: named.filter(({ day }) => day < unbilledFrom), unbilledFrom };
}
