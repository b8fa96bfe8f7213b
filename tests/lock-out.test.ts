import { expect, onTestFinished, test, vi } from "vitest";
import { Gate } from "@/server/gate";
import { openTestLedger } from "./support/ledger";

test("a sender that has worked for weeks goes on when a neighbour is locked out", async () => {
  const ledger = await openTestLedger();
  const { token } = await ledger.act("createToken", { name: "sender", scope: "ingest" });
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const gate = new Gate(ledger.settings, { host: "127.0.0.1" });
  const send = (secret) =>
    gate.admit(
      { method: "POST", socket: {}, headers: { host: "localhost", authorization: `Bearer ${secret}` } },
      "ingest",
    );
  for (let day = 0; day < 20; day++) {
    await send(token);
    vi.advanceTimersByTime(24 * 3_600_000);
    for (let attempt = 0; attempt < 10; attempt++) await expect(send("wrong")).rejects.toThrow("is wrong");
    await expect(send("wrong")).rejects.toThrow("Too many");
  }
  expect(await send(token)).toMatchObject({ name: "sender" });
});
