import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests/e2e",
  timeout: 480_000,
  expect: { timeout: 20_000 },
  workers: 2,
  fullyParallel: true,
  forbidOnly: true,
  reporter: "list",
  use: {
    timezoneId: "UTC",
    actionTimeout: 30_000,
    launchOptions: { executablePath: process.env.CHROMIUM_PATH || undefined },
  },
});
