import type { RowKind } from "@/lib/usage/row";
import type { Server } from "./server";

/** The stored kinds by id. There are few, and an id always means the same one. */
export class Kinds {
  private readonly byId = new Map<number, RowKind>();

  constructor(private readonly server: Server) {}

  async all(): Promise<Map<number, RowKind>> {
    for (const [id, body] of await this.server.select<[number, string]>("select id, body from kinds"))
      if (!this.byId.has(id)) this.byId.set(id, JSON.parse(body));
    return this.byId;
  }

  /** The kinds by id, fetched again only if one of `ids` is not known yet. */
  async including(ids: Iterable<number>): Promise<Map<number, RowKind>> {
    return [...ids].every((id) => this.byId.has(id)) ? this.byId : this.all();
  }

  clear() {
    this.byId.clear();
  }
}
