import { runCommand } from "@/cli/run";

let queue = Promise.resolve();

async function runNow(args, { env, cwd }) {
  const output = { stdout: "", stderr: "" };
  const before = {
    env: { ...process.env },
    cwd: process.cwd(),
    stdout: process.stdout.write,
    stderr: process.stderr.write,
    log: console.log,
    error: console.error,
  };
  const useEnv = (wanted) => {
    for (const name of Object.keys(process.env)) if (!(name in wanted)) delete process.env[name];
    Object.assign(process.env, wanted);
  };
  useEnv({ ...env, ADVISOR_LEDGER_ROOT: before.cwd });
  process.chdir(cwd);
  for (const [stream, method] of [
    ["stdout", "log"],
    ["stderr", "error"],
  ]) {
    process[stream].write = (chunk, done) => {
      output[stream] += Buffer.from(chunk).toString();
      if (typeof done === "function") done();
      return true;
    };
    console[method] = (line) => process[stream].write(`${line}\n`);
  }
  try {
    await runCommand(args);
    return { status: process.exitCode ?? 0, ...output };
  } finally {
    process.exitCode = undefined;
    process.stdout.write = before.stdout;
    process.stderr.write = before.stderr;
    Object.assign(console, { log: before.log, error: before.error });
    process.chdir(before.cwd);
    useEnv(before.env);
  }
}

/** Runs a command in this process, which takes a tenth of the time. It borrows the globals, so commands take turns. */
export function runInProcess(args, where) {
  queue = queue.catch(() => {}).then(() => runNow(args, where));
  return queue;
}
