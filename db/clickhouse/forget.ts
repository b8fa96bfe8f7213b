import type { Forgetting } from "@/lib/query/usage-store";
import { Forgotten } from "@/lib/usage/forgotten";
import { valuesHolding } from "./queries/values";
import { runTask } from "./tasks";
import type { Write } from "./write";

/** Notes a value as forgotten, has it taken out of all that is stored, and says where else it still stands. */
export async function forget(write: Write, dimension: string, value: string): Promise<Forgetting> {
  const { database, state } = write;
  const entry = { dimension, marker: new Forgotten(state.salt, []).markerOf(value) };
  const forgotten = new Forgotten(state.salt, [entry]);
  const holders = await valuesHolding(database.server, value);
  const isIt = ([name, text]: [string, string]) => name === dimension && text === value;
  write.put("forgotten", entry);
  state.forgottenCount++;
  await runTask(write, { name: "forget" }, { value });
  const others = holders.filter((pair) => !isIt(pair) && forgotten.scrubbed(pair[1]) !== pair[1]);
  return { forgotten, wasLogged: holders.some(isIt), alsoIn: [...new Set(others.map(([name]) => name))].sort() };
}
