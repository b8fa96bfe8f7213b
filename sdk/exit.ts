export interface ExitHooks {
  /** The program has nothing left to do. It may go on all the same, as a serverless runtime does. */
  idle(): void;
  /** The process is ending, by `process.exit` or a throw too, and can wait for nothing. */
  exit(): void;
}

const registered = new Set<ExitHooks>();
let isListening = false;

/** All loggers share two listeners, since Node warns of more than ten. */
export function onExit(hooks: ExitHooks) {
  if (!isListening) {
    process.on("beforeExit", () => registered.forEach((one) => void one.idle()));
    process.on("exit", () => registered.forEach((one) => void one.exit()));
  }
  isListening = true;
  registered.add(hooks);
  return { add: () => void registered.add(hooks), remove: () => void registered.delete(hooks) };
}
