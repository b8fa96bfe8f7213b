import { Command } from "commander";
import { LedgerError } from "@/lib/errors";
import { runAlone } from "@/sdk/run-alone";
import { asImport } from "./import";

process.env.ADVISOR_LEDGER_ROOT = import.meta.dirname;

const refuse = () =>
  Promise.reject(new LedgerError("invalid_request", "Give --server, since this package has no store."));

await runAlone(asImport(new Command("advisor-ledger-import"), refuse));
