// The port through which the ledger keeps its data. A store only stores: batches in, batches out, and no rules.

import { randomBytes } from "node:crypto";
import type { Bookmark } from "@/lib/ingest/types";
import type { Selection } from "@/lib/query/selection";
import type { StoredImport } from "@/lib/query/usage-store";
import { DERIVE_VERSION } from "@/lib/usage/derive";
import type { ForgottenEntry } from "@/lib/usage/forgotten";
import type { ImportDefaults } from "@/lib/usage/record";
import type { Score } from "@/lib/usage/score";
import type { StoredConversation, StoredRecord } from "@/lib/usage/stored";

/**
 * Where a file read had a copy. `entry` is the file inside an archive, and `given` the defaults that the record's
 * sender attached.
 */
export type Occurrence = [readId: number, line: number | null, entry?: string | null, given?: ImportDefaults];

export interface StoredCopy {
  id: number;
  groupId: number;
  /** The record, as `bodyOf` writes it. */
  body: string;
  occurrences: Occurrence[];
  /** The id of the first copy of the same response, or 0 where this is not a copy of a response. */
  response: number;
}

/** A conversation as it lies in a store. Unpacking its records takes time, so that waits until they are needed. */
export interface WrittenConversation {
  id: number;
  groupId: number;
  name: string;
  records(): StoredRecord[];
}

export type NumberedConversation = StoredConversation & { id: number; groupId: number };

/**
 * Ties a key to a group that has it, or that only refers to it (`isWanted`), as a request's history refers to an
 * earlier tool call. A stale link is harmless: it only makes a group larger than it must be.
 */
export type Link = [key: number, isWanted: 0 | 1, groupId: number];

/**
 * One reading of a file, or of what was appended since the `baseId` read, as one import has it. Imports that share a
 * read each have a `FileRead` with the same `id`, and their own rank and defaults.
 */
export interface FileRead {
  id: number;
  importId: number;
  /** Orders imports by when they began, and the batches of a live one among them. */
  rank: number;
  defaults?: ImportDefaults;
  name: string;
  baseId?: number;
  /** The read that began the file. */
  firstId: number;
  /** Both are set once the file has been read to its end. */
  cacheKey?: string;
  bookmark?: Bookmark;
}

export interface ImportRow extends StoredImport {
  /** Live batches of one sender and UTC day share an import. */
  sender_day: string | null;
  pid: number;
}

/** Every import's score is kept, so that removing the latest brings back the one before. The highest id counts. */
export type StoredScore = Score & { id: number; importId: number };

export type Work =
  | { kind: "remove"; importId: number }
  | { kind: "relabel"; readIds: number[] }
  | { kind: "forget" }
  | { kind: "prune" }
  /** Without `models`, everything is derived again, for a new version of the rules. */
  | { kind: "derive"; models?: string[] };

/** Work that takes many writes. It is noted first, so that another process finishes it if this one is killed. */
export type Job = Work & {
  id: number;
  /** The last group that is done. */
  after: number;
  /** The process that is running the job, and when it last wrote. */
  pid: number;
  heartbeatAt: number;
  /** Why the job last failed. */
  error?: string;
};

/** A large group that has gained copies since it was derived. */
export interface WaitingGroup {
  /** Tells this wait from an earlier one of the same group. */
  since: number;
  lastCopyId: number;
  /** The import that will derive the group before it ends. Absent for live batches, which leave that to `catchUp`. */
  importId?: number;
}

/** All that one write hands on to the next. */
export interface LedgerState {
  deriveVersion: number;
  /** The `derivationPrices` that the rows were derived under. */
  prices?: Record<string, string>;
  /** Copies, groups, conversations, reads, ranks, scores and jobs share one series, and no number is used twice. */
  lastId: number;
  lastImportId: number;
  salt: string;
  forgottenCount: number;
  /** What is older than this moment has been pruned, and is not added again. */
  prunedBefore?: number;
  /** The `lastId` at that pruning. */
  prunedAtId?: number;
  /** The latest defaults that an import gave, and the rank since which none has given others. */
  latestDefaults?: { digest: string; sinceRank: number };
  jobs: Job[];
  waiting: Record<number, WaitingGroup>;
  /** How far a move from another store has come, and from which state of it. It goes when this store is first used. */
  move?: { after: number; source: string };
}

/** A row as it was read, and as it is to be. One side is absent for a row that is new, or is to go. */
export interface Change<Before, After = Before> {
  before?: Before;
  after?: After;
}

/** One write. Each put replaces the row with the same key, and drops come before puts. */
export interface Changes {
  state: LedgerState;
  copies: Change<StoredCopy>[];
  conversations: Change<WrittenConversation, NumberedConversation>[];
  links: Link[];
  imports: ImportRow[];
  droppedImports: number[];
  reads: FileRead[];
  droppedReads: FileRead[];
  scores: StoredScore[];
  droppedScores: StoredScore[];
  forgotten: ForgottenEntry[];
}

/** With no field, every group. `text` and `readIds` are alternatives. A store may find more groups than match. */
export interface GroupFilter {
  /** Some copy, or an occurrence of one, holds this text in its JSON. */
  text?: string;
  readIds?: number[];
  /** Some row is selected. */
  selection?: Selection;
}

/** Rows in the order of their ids. All fields that are given must match. */
interface Listing {
  after?: number;
  limit?: number;
}

export interface ImportFilter {
  ids?: number[];
  senderDays?: string[];
  /** Imports come newest first. */
  before?: number;
  limit?: number;
}

/** `limit` counts reads, and each comes with the share of every import that has it. */
export interface ReadFilter extends Listing {
  ids?: number[];
  firstIds?: number[];
  importId?: number;
  /** The read's name, defaults or bookmark hold this text in their JSON. */
  text?: string;
  only?: "latest_of_each_file" | "without_copies";
}

export interface ScoreFilter extends Listing {
  importId?: number;
  conversations?: string[];
}

export interface GroupReader {
  /** The caller's own object, to change and hand back. */
  state: LedgerState;
  forgottenEntries(): Promise<ForgottenEntry[]>;
  /**
   * Every link under a key in `had`. Under a key in `wanted`, only the links of groups that have the key, since two
   * groups that both want it do not belong together.
   */
  findLinks(had: number[], wanted: number[]): Promise<Link[]>;
  /** A group that is gone is left out. */
  countCopies(groupIds: number[]): Promise<Map<number, number>>;
  loadGroups(ids: number[]): Promise<{ copies: StoredCopy[]; conversations: WrittenConversation[] }>;
  /** In ascending order. */
  findGroups(filter: GroupFilter, after: number, limit: number): Promise<number[]>;
  findImports(filter: ImportFilter): Promise<ImportRow[]>;
  findReads(filter: ReadFilter): Promise<FileRead[]>;
  findScores(filter: ScoreFilter): Promise<StoredScore[]>;
  /** How many responses and runs have a copy in some reads. */
  countInReads(readIds: number[]): Promise<[responses: number, runs: number]>;
  /** How many scores an import has from an id on, and how many of those name no stored conversation. */
  countScores(importId: number, fromId: number): Promise<[scores: number, unmatched: number]>;
}

export interface GroupStore {
  /** Large enough to spread the cost of a commit, and small enough to let other writers in. */
  copiesPerWrite: number;
  /** Waits for no writer. */
  read<Result>(work: (reader: GroupReader) => Promise<Result>): Promise<Result>;
  /** Runs `work` as the only writer. Its changes are stored whole or not at all, and are on disk when this resolves. */
  write(work: (reader: GroupReader) => Promise<Changes | undefined>): Promise<void>;
  /** Empties all that follows from the copies, if the state still asks for that once this is the only writer. */
  clearDerived(isWanted: (state: LedgerState) => boolean): Promise<void>;
  /** Drops the labels and links that nothing uses. With `erase`, it also rewrites its files without what was deleted. */
  sweep(erase: boolean): Promise<void>;
  /** Brings what the store keeps for its own speed up to the prices in force. */
  refresh(): Promise<void>;
}

export const firstState = (): LedgerState => ({
  deriveVersion: DERIVE_VERSION,
  lastId: 0,
  lastImportId: 0,
  salt: randomBytes(32).toString("hex"),
  forgottenCount: 0,
  jobs: [],
  waiting: {},
});
