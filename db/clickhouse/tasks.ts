import { DERIVE_VERSION } from "@/lib/usage/derive";
import { eraseForgotten } from "./copies/forget";
import { isHeldBySql } from "./copies/groups";
import { retractImport } from "./copies/retract";
import { revisit } from "./copies/revisit";
import type { Database } from "./database";
import type { Task } from "./state";
import type { Write } from "./write";

interface Help {
  /** The value that is being forgotten. */
  value?: string;
  onProgress?(share: number): void;
}

/** Resolves to how many responses got other labels. */
async function finishTask(write: Write, { value, onProgress }: Help = {}): Promise<number> {
  const { task } = write.state;
  let changed = 0;
  if (task?.name === "retract") await retractImport(write, task.importId);
  if (task?.name === "forget") await eraseForgotten(write, value);
  if (task?.name === "derive") await revisit(write, { where: "true", onProgress });
  if (task?.name === "relabel") ({ changed } = await revisit(write, { where: isHeldBySql(task.passIds) }));
  write.state.task = undefined;
  await write.commit();
  return changed;
}

/** Commits the write so far together with a note of the task, and then does it. */
export async function runTask(write: Write, task: Task, help?: Help) {
  write.state.task = { ...task, after: 0 };
  await write.commit();
  return finishTask(write, help);
}

/** Runs `work` as the only writer, once all that an earlier one left, or this version's rules ask for, is done. */
export function writingTo<Result>(database: Database, work: (write: Write) => Promise<Result>, help?: Help) {
  return database.writing(async (write) => {
    if (write.state.task) await finishTask(write, help);
    if (write.state.deriveVersion !== DERIVE_VERSION) {
      write.state.deriveVersion = DERIVE_VERSION;
      await runTask(write, { name: "derive" }, help);
    }
    return work(write);
  });
}
