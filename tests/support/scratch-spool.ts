// Each test's senders get a spool of their own, so that none sends what another left, or writes to the user's home.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach } from "vitest";

const root = mkdtempSync(join(tmpdir(), "advisor-ledger-spools-"));
let tests = 0;
process.env.ADVISOR_LEDGER_SPOOL = root;
beforeEach(() => {
  process.env.ADVISOR_LEDGER_SPOOL = join(root, String(tests++));
});
afterAll(() => rmSync(root, { recursive: true, force: true }));
