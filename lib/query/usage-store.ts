import type { Connection } from "@/db/connection";
import type { Destination, ImportHeading } from "@/lib/ingest/types";
import type { StoredConversation } from "@/lib/usage/stored";
import type { Selection } from "./selection";

/** All that the logs said, and what follows from it. */
export interface UsageStore {
  connection: Connection;
  beginImport(heading: ImportHeading): Promise<Destination & { id: number }>;
  /** Whole conversations that have a selected row, one at a time. `advised` keeps to those that offered or consulted the advisor. */
  scan(selection: Selection, only?: "advised"): AsyncIterable<StoredConversation>;
  /** Changes whenever a figure might. */
  revision(): Promise<string>;
  /** Brings what is derived up to this version's rules and the prices in force. */
  catchUp(): Promise<void>;
}
