import { parseOptions, refuseUnknown } from "@/lib/options";
import type { DataSet } from "@/lib/paths";
import type { OpenLedger } from "@/lib/query/ledger";
import { type Answer, type Ask, REPORTS } from "./index";
import type { Report } from "./report";

/** Checks the options and runs a report, in this thread. */
export const answeringFrom =
  (openLedger: OpenLedger): Ask =>
  async (name, given) => {
    const report: Report = REPORTS[name];
    const options = parseOptions(report.options, refuseUnknown(report.options, given));
    const data = options.data as DataSet | undefined;
    const result = (await report.run(await openLedger(data), options)) as object;
    return (data === "sample" ? { synthetic: true, ...result } : result) as Answer<typeof name>;
  };
