import { userInfo } from "node:os";
import { isStoreAway } from "@/lib/errors";
import { maskedEntry } from "@/lib/ledger/forgetting";
import type { Stores } from "@/lib/query/ledger";
import type { Actor } from "@/lib/query/settings-store";

/** A webhook's address is a secret, and a label that is forgotten must not be written down again. */
const KEPT_OF: Record<string, (text: string) => string> = {
  url: () => "(hidden)",
  label: (text) => text.split("=", 1)[0] as string,
};

/** Whoever runs a command is known only by their account on the machine. */
export function atTerminal(): Actor {
  try {
    return { who: process.env.SUDO_USER ?? userInfo().username, via: "command" };
  } catch {
    // A container can run as a user that has no name.
    return { who: null, via: "command" };
  }
}

/** Notes a change that has been made. `action` is its name in the code, such as setPrice. */
export async function noteChange({ settings, usage }: Stores, actor: Actor, action: string, options: object = {}) {
  const details = Object.entries(options).flatMap(([name, given]) =>
    [given]
      .flat()
      .flatMap((value) => (value === undefined ? [] : `${name}=${(KEPT_OF[name] ?? String)(String(value ?? ""))}`)),
  );
  const entry = { ...actor, at: Date.now(), action: action.replace(/[A-Z]/g, " $&").toLowerCase(), details };
  // Settings can be changed while ClickHouse is away.
  const forgotten = await usage.forgotten().catch((error) => (isStoreAway(error) ? undefined : Promise.reject(error)));
  await settings.addAuditEntry(forgotten ? maskedEntry(entry, forgotten) : entry);
}
