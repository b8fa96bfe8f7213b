import { test as base, expect } from "@playwright/test";
import { shiftClock } from "../support/clock.cjs";
import { advised, record, requestWith } from "../support/logs";
import { reusedServer } from "./reused-server";

/** Each test has an empty store and a clock that says TODAY, and fails on any error in the browser's console. */
export const test = base.extend({
  servers: [
    async ({ browserName: _ }, use) => {
      const servers = reusedServer();
      await use(servers);
      await servers.stop();
    },
    { scope: "worker" },
  ],
  lent: ({ servers }, use, info) => servers.lend(use, () => info.status === "passed"),
  box: ({ lent }, use) => use(lent.box),
  server: ({ lent }, use) => use(lent.server),
  baseURL: ({ server }, use) => use(server.url),
  page: async ({ page, server, box }, use) => {
    await page.addInitScript(shiftClock, box.clockShift);
    const errors = [];
    page.on(
      "console",
      (message) =>
        message.type() === "error" && !/status of 4(?:00|01|09|22)/.test(message.text()) && errors.push(message.text()),
    );
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("request", (request) => request.url().startsWith(server.url) || errors.push(`Loaded ${request.url()}`));
    await use(page);
    expect(errors).toEqual([]);
  },
});

/** Waits until the page's scripts have run, so that its controls work. */
export async function open(page, path) {
  const response = await page.goto(path, { waitUntil: "networkidle" });
  // On a busy machine React can take over the controls well after the network has gone quiet.
  await page.waitForFunction(() =>
    [...document.querySelectorAll("main :is(button, select, input:not([type=hidden]))")].every((control) =>
      Object.keys(control).some((key) => key.startsWith("__reactProps")),
    ),
  );
  return response;
}

/** One conversation of three calls a minute apart, the second cut off: $0.018 for the executor and $0.2512 for the advisor. */
export const threeCalls = (tags = { team: "search" }) =>
  [1000, 2048, 1000].map((output, id) =>
    record(advised(id, { output, stop: id === 1 ? "max_tokens" : "end_turn" }), id, {
      conversation_id: "c1",
      tags,
      request: requestWith({ max_tokens: 2048 }),
    }),
  );
