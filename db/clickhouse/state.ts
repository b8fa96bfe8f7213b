/** Work that takes many writes. It is noted first, so that the next writer finishes it if this one is killed. */
export type Task =
  | { name: "retract"; importId: number }
  | { name: "relabel"; passIds: number[] }
  | { name: "forget" }
  | { name: "derive" };

/** All that one write hands on to the next. */
export interface State {
  format: number;
  /** The one that the tables were made on. */
  cluster?: string;
  deriveVersion: number;
  /** The number of writes so far. */
  version: number;
  /** The version of the last write that could change a figure. */
  revision: number;
  /** How many writes have added to `totals`. That table counts them too, which shows whether one arrived. */
  writesToTotals: number;
  /** Copies, groups, conversations, passes, ranks and scores share one series, and no number is used twice. */
  lastId: number;
  lastImportId: number;
  /** The dimensions whose values `totals` leaves out. */
  manyValued: string[];
  salt: string;
  forgottenCount: number;
  /** `after` is the last group that is done. */
  task?: Task & { after: number };
  /** How far a move from SQLite has come, and from which state of that store. It goes when the database is first used. */
  move?: { after: number; source: string };
}
