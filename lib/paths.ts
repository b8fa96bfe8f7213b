import { join, resolve } from "node:path";
import envPaths from "env-paths";

/** The package's folder. The command sets it, since a bundle cannot tell where it was installed. */
export const packageFile = (...parts: string[]) => join(process.env.ADVISOR_LEDGER_ROOT ?? process.cwd(), ...parts);

export const dataFolder = () =>
  resolve(process.env.ADVISOR_LEDGER_DATA || envPaths("advisor-ledger", { suffix: "" }).data);

/** The synthetic sample has a store of its own, so it can never mix into real totals. */
export type DataSet = "ledger" | "sample";

export const storePath = (dataSet: DataSet) => join(dataFolder(), `${dataSet}.db`);
