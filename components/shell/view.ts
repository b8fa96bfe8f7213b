import { cookies, headers } from "next/headers";
import type { SearchParams } from "nuqs/server";
import { queryOf } from "@/components/forms/call-api";
import { LedgerError } from "@/lib/errors";
import { timeZone } from "@/lib/options";
import type { Answer, RawOptions, ReportName } from "@/lib/reports";
import { shared, visitorIn } from "@/server/bridge";
import type { Visitor } from "@/server/gate";
import { loadParams, type Params, withParams, ZONE_COOKIE } from "./search-params";

const given = (options: RawOptions) =>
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
  ) {}

  static async load(search: Promise<SearchParams>, takesRecentReplays = false): Promise<View> {
    const params = await loadParams(search);
    const browserZone = timeZone.safeParse((await cookies()).get(ZONE_COOKIE)?.value).data;
    const visitor = visitorIn(await headers());
    return new View(params, params.tz || browserZone || "UTC", visitor, takesRecentReplays);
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
      given({ ...scopeFor(name, { ...this.scope, tz: this.tz }), ...options }),
    );
  }

  /** For what only an admin may see. */
  show<Name extends "showTokens" | "showWebhook">(name: Name) {
    if (!this.isAdmin) throw new LedgerError("forbidden", "Only an admin can see this.");
    return shared.advisorLedger.acting({ who: null, via: "page" })(name, {});
  }

  href(path: string, changes: Partial<{ [Key in keyof Params]: Params[Key] | null }> = {}): string {
    const [page = "", anchor] = path.split("#");
    const state = { ...this.scope, ...changes };
    // Days mean the same to everyone only with their zone.
    if (state.from || state.to || state.vs_from || state.vs_to) state.tz ??= this.tz;
    return withParams(page, state) + (anchor ? `#${anchor}` : "");
  }

  /** The same scope with more filters. Each takes the place of those on its dimension. */
  narrowed(path: string, filters: string[], changes: Partial<Params> = {}): string {
    const dimensionOf = (filter: string) => filter.split("=", 1)[0];
    const kept = this.params.filter.filter(
      (filter) => !filters.some((added) => dimensionOf(added) === dimensionOf(filter)),
    );
    return this.href(path, { filter: [...kept, ...filters], ...changes });
  }

  /** One table of a report under this scope, as CSV. */
  csv(route: string, table: string, options: RawOptions = {}): string {
    return this.wholeCsv(route, table, { ...this.scope, tz: this.tz, ...options });
  }

  /** The same for a report that takes no period or filter. */
  wholeCsv(route: string, table: string, options: RawOptions = {}): string {
    return `/api/v1${route}?${queryOf(given({ data: this.params.data, ...options, format: "csv", table }))}`;
  }

  private get scope() {
    const { data, from, to, tz, filter } = this.params;
    return { data, from, to, tz, filter };
  }
}
