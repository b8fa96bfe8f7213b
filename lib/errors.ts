const STATUS_BY_CODE = {
  invalid_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  too_large: 413,
  refused: 422,
  unreadable: 422,
  too_many_attempts: 429,
  internal: 500,
  newer_store: 500,
  store_refused: 500,
  upstream: 502,
  unavailable: 503,
  disk_full: 507,
} as const;

export type ErrorCode = keyof typeof STATUS_BY_CODE;

/** An error whose message is written for the user. The code rides in `cause`, which survives a worker boundary. */
export class LedgerError extends Error {
  constructor(code: ErrorCode, message: string) {
    super(message, { cause: { ledgerCode: code } });
  }
}

export function describeError(error: unknown): { code: ErrorCode; status: number; message: string } {
  const { message, cause } = error instanceof Error ? error : new Error(String(error));
  const ownCode = (cause as { ledgerCode?: ErrorCode } | undefined)?.ledgerCode;
  if (!ownCode && /disk is full|ENOSPC|disk I\/O error/.test(message)) {
    return {
      code: "disk_full",
      status: STATUS_BY_CODE.disk_full,
      message: "The disk is full or cannot be written. What was stored is intact: free some space and try again.",
    };
  }
  const code = ownCode ?? "internal";
  return { code, status: STATUS_BY_CODE[code], message };
}

/** The store cannot be reached, or will not let the ledger in. */
export const isStoreAway = (error: unknown) => ["unavailable", "store_refused"].includes(describeError(error).code);
