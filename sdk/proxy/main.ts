import { Command } from "commander";
import { runAlone } from "../run-alone";
import { asProxy } from "./command";

await runAlone(asProxy(new Command("advisor-ledger-proxy")));
