import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests/e2e",
  timeout: 480_000,
  expect: { timeout: 20_000 },
  // One more than two cores can run, since a test often waits for the network to fall idle.
  workers: 3,
  fullyParallel: true,
  forbidOnly: true,
  reporter: "list",
  use: {
    timezoneId: "UTC",
    actionTimeout: 30_000,
    launchOptions: { executablePath: process.env.CHROMIUM_PATH || undefined },
  },
});
