// Live senders, each of which waits for its answer before it sends again.

import { sumOf } from "@/lib/collections";
import { recordLine } from "@/lib/usage/copy";
import { noTokens } from "@/lib/usage/tokens";
import { emptyFolder, figure, printHeading, printRatio } from "./measure";
import { serve } from "./stores";

const SECONDS = 8;
const HUGE = 30_000;

let serial = 0;
const batchOf = (count: number, conversation?: string) =>
  Array.from({ length: count }, () =>
    recordLine({
      kind: "response",
      id: `msg_${serial++}`,
      model: "claude-sonnet-5",
      time: Date.now(),
      stop_reason: "end_turn",
      conversation: conversation ?? `c${serial}`,
      usage: { final: true, iterations: [{ type: "message", ...noTokens(), input: 1000 + serial, output: 100 }] },
    }),
  ).join("");

export async function senders(env: Record<string, string> = {}) {
  const server = await serve(emptyFolder("senders"), env);
  const post = (sender: string, body: string) => server.ask(`/imports?sender=${sender}`, { method: "POST", body });

  /** How many batches of five responses a second the sender gets stored. */
  async function rateOf(sender: string, conversation?: string) {
    const start = performance.now();
    let batches = 0;
    for (; performance.now() - start < SECONDS * 1000; batches++) await post(sender, batchOf(5, conversation));
    return (1000 * batches) / (performance.now() - start);
  }

  await rateOf("warming");
  const one = await rateOf("one");
  const fifty = sumOf(await Promise.all(Array.from({ length: 50 }, (_, index) => rateOf(`s${index}`))), (rate) => rate);
  console.log(
    `\n50 senders store ${figure(fifty)} batches a second, and one ${figure(one)}: ${figure(fifty / one)} ×.`,
  );

  for (let sent = 0; sent < HUGE; sent += 500) await post("huge", batchOf(500, "huge"));
  const [beside] = await Promise.all([rateOf("one"), rateOf("huge", "huge")]);
  printHeading("A sender's mean wait", "alone");
  printRatio(`While another feeds a conversation of ${figure(HUGE)} responses`, 1000 / beside, 1000 / one, 5);
  await server.stop();
}
