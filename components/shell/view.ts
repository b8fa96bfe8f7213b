import { cookies, headers } from "next/headers";
import type { SearchParams } from "nuqs/server";
import { queryOf } from "@/components/forms/call-api";
import type { Grain } from "@/lib/calendar";
import { LedgerError } from "@/lib/errors";
import { timeZone } from "@/lib/options";
import type { Answer, RawOptions, ReportName } from "@/lib/reports";
import { shared, visitorIn } from "@/server/bridge";
import type { Visitor } from "@/server/gate";
import { isTimeFilter, OPEN_ON_LAST_DAYS, type Period, periodOfStep } from "./periods";
import { loadParams, type Params, withParams, ZONE_COOKIE } from "./search-params";

const filled = (options: RawOptions) =>
  Object.fromEntries(
    Object.entries(options).filter(([, value]) => value && !(Array.isArray(value) && value.length === 0)),
  );

/** One request for a page: its URL's state, and how to ask and link within that scope. */
export class View {
  private constructor(
    readonly params: Params,
    readonly tz: string,
    readonly visitor: Visitor | null,
    private readonly takesRecentReplays: boolean,
    /** The scope as the address gave it, before the page filled in its period. */
    private readonly given: Params = params,
  ) {}

  static async load(search: Promise<SearchParams>, takesRecentReplays = false): Promise<View> {
    const params = await loadParams(search);
    const browserZone = timeZone.safeParse((await cookies()).get(ZONE_COOKIE)?.value).data;
    const visitor = visitorIn(await headers());
    return new View(params, params.tz || browserZone || "UTC", visitor, takesRecentReplays);
  }

  /** The same request with its period spelt out, so that every figure, link and CSV made from it covers that one. */
  within({ from, to }: Period): View {
    const params = { ...this.params, from, to, period: from || to ? null : "all" };
    return new View(params, this.tz, this.visitor, this.takesRecentReplays, this.given);
  }

  /** The request before its period was spelt out. */
  get asGiven(): View {
    return new View(this.given, this.tz, this.visitor, this.takesRecentReplays);
  }

  get isSample() {
    return this.params.data === "sample";
  }

  get isAdmin() {
    return this.visitor?.scope === "admin";
  }

  get isLimited() {
    return Boolean(this.visitor?.only);
  }

  /** The sample is there to be read. */
  get canChange() {
    return this.isAdmin && !this.isSample;
  }

  get isNarrowed() {
    return Boolean(this.params.from || this.params.to || this.params.filter.length);
  }

  ask<Name extends ReportName>(name: Name, options: RawOptions = {}): Promise<Answer<Name>> {
    const { asking, scopeFor } = shared.advisorLedger;
    if (!this.visitor) throw new LedgerError("unauthorized", "Sign in first.");
    return asking(this.visitor.only, this.takesRecentReplays ? "recent" : "exact")(
      name,
      filled({ ...scopeFor(name, { ...this.scope, tz: this.tz }), ...options }),
    );
  }

  /** For what only an admin may see. */
  show<Name extends "showTokens" | "showWebhook">(name: Name) {
    if (!this.isAdmin) throw new LedgerError("forbidden", "Only an admin can see this.");
    return shared.advisorLedger.acting({ who: null, via: "page" })(name, {});
  }

  href(path: string, changes: Partial<{ [Key in keyof Params]: Params[Key] | null }> = {}): string {
    const [page = "", anchor] = path.split("#");
    const state = { ...this.scope, period: this.params.period, ...changes };
    if (state.from || state.to || !(OPEN_ON_LAST_DAYS.includes(page) || this.given.period)) state.period = null;
    // Days mean the same to everyone only with their zone, and some pages pick days by themselves.
    const picksDays = [...OPEN_ON_LAST_DAYS, "/compare", "/statement"].includes(page);
    if (state.from || state.to || state.vs_from || state.vs_to || picksDays) state.tz ??= this.tz;
    return withParams(page, state) + (anchor ? `#${anchor}` : "");
  }

  /** The same scope with more filters. Each takes the place of those on its dimension. */
  narrowed(path: string, filters: string[], changes: Partial<Params> = {}): string {
    const dimensionOf = (filter: string) => filter.split("=", 1)[0];
    const kept = this.params.filter.filter(
      (filter) => !filters.some((added) => dimensionOf(added) === dimensionOf(filter)),
    );
    // A day, a week or a month becomes the period, so that it is set against the one before. An hour stays a filter too.
    const time = filters.find(isTimeFilter);
    const [grain, value = ""] = (time?.split("=") ?? []) as [Grain | "hour", string];
    const days = time && periodOfStep(`${value}-01`.slice(0, 10), grain === "hour" ? "day" : grain, this.params);
    const added = filters.filter((one) => one !== time || grain === "hour");
    return this.href(path, { filter: [...kept, ...added], ...days, ...changes });
  }

  /** One table of a report under this scope, as CSV. */
  csv(route: string, table: string, options: RawOptions = {}): string {
    return this.wholeCsv(route, table, { ...this.scope, tz: this.tz, ...options });
  }

  /** The same for a report that takes no period or filter. */
  wholeCsv(route: string, table: string, options: RawOptions = {}): string {
    return `/api/v1${route}?${queryOf(filled({ data: this.params.data, ...options, format: "csv", table }))}`;
  }

  private get scope() {
    const { data, from, to, tz, filter } = this.params;
    return { data, from, to, tz, filter };
  }
}
