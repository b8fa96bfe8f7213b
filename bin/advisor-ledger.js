#!/usr/bin/env node
import { dirname } from "node:path";

process.env.ADVISOR_LEDGER_ROOT = dirname(import.meta.dirname);
await import("../dist/cli.js");
