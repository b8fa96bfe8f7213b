// Runs the browser tests on a Chromium from CHROMIUM_PATH or from PATH, and installs one where there is none.
import { spawnSync } from "node:child_process";
import which from "which";

// The headless shell comes first, since it starts no browser window for each test.
const NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

const findChromium = () =>
  process.env.CHROMIUM_PATH || NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);

const succeeds = (command, env) =>
  spawnSync(command, { shell: true, stdio: "inherit", env: { ...process.env, ...env } }).status === 0;

function installChromium() {
  const canUseApt = process.getuid?.() === 0 && which.sync("apt-get", { nothrow: true });
  if (
    canUseApt &&
    succeeds("apt-get update -qq && apt-get install -y -qq chromium-headless-shell", {
      DEBIAN_FRONTEND: "noninteractive",
    })
  )
    return true;
  return succeeds("playwright install chromium");
}

if (!findChromium() && !installChromium()) {
  console.error("Chromium could not be installed. Install it yourself, and put it on PATH or in CHROMIUM_PATH.");
  process.exit(1);
}
const { status } = spawnSync("npx", ["playwright", "test", ...process.argv.slice(2)], {
  stdio: "inherit",
  shell: process.platform === "win32",
  env: { ...process.env, CHROMIUM_PATH: findChromium() ?? "", ADVISOR_LEDGER_CLICKHOUSE_URL: "" },
});
process.exit(status ?? 1);
