import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { createSandbox, TODAY } from "../support/processes";
import { addSample } from "../support/sample";

const STATE = [
  "/imports",
  "/spend",
  "/senders",
  "/tokens",
  "/prices",
  "/teams",
  "/budgets",
  "/webhook",
  "/bill",
  "/contents",
];

const stateOf = ({ api }) => Promise.all(STATE.map(async (route) => (await api(route)).body));

async function startSite() {
  const box = createSandbox({ now: TODAY });
  await addSample(box);
  const server = await box.serve();
  return { box, server, stateWhenNew: await stateOf(server) };
}

/** Removes a test's files and imports, and says whether the server then answers as it did when it was new. */
async function restore({ box, server, stateWhenNew }) {
  for (const name of readdirSync(box.folder))
    if (join(box.folder, name) !== box.data) rmSync(join(box.folder, name), { recursive: true });
  for (const { id } of (await server.api("/imports")).body.imports ?? [])
    await server.api(`/imports/${id}`, { method: "DELETE" });
  return isDeepStrictEqual(await stateOf(server), stateWhenNew);
}

/** Starting a server costs more than most tests do, so one goes on to the next test unless something is left in it. */
export function reusedServer() {
  let site = null;
  async function stop() {
    await site?.box.remove();
    site = null;
  }
  return {
    async lend(use, hasPassed) {
      site ??= await startSite();
      await use(site);
      if (!hasPassed() || !(await restore(site))) await stop();
    },
    stop,
  };
}
