// Synthetic traffic whose usage follows from its settings, so that a test knows its true cost under any of them.

import { advised, counts, message, record, requestWith, times, transcriptLine } from "./logs";

const TTL_MINUTES = { "5m": 5, "1h": 60 };
const [EXECUTOR, ADVISOR] = ["claude-sonnet-5-5", "claude-opus-5-5"];

function promptUnder(ttl, prompt, readable) {
  if (ttl === "off") return counts(prompt);
  const written = prompt - readable;
  return counts(0, 0, {
    cache_read_input_tokens: readable,
    cache_creation_input_tokens: written,
    cache_creation: { [`ephemeral_${ttl}_input_tokens`]: written },
  });
}

/** `of` says whose cache the TTL is: the executor's, the advisor's, or that of Claude Code's main thread or subagents. */
export function workload({
  team = "search",
  of = "executor",
  ttl = "off",
  isBroken = false,
  isBatch = false,
  gap = 1,
  days = [0, 7],
  perDay = 12,
  requests = undefined,
  seed = 1,
  model = EXECUTOR,
  hour = 0,
} = {}) {
  return times((days[1] - days[0]) * perDay, (index) => {
    const [day, c] = [days[0] + Math.floor(index / perDay), index % perDay];
    const id = `${team}_${of}_${model}_${seed}_${day}_${c}`;
    const varied = (day * 31 + c * 17 + seed * 7) % 5;
    const promptAt = (n) => 20_000 + varied * 7000 + n * (2000 + varied * 500);
    return times(requests ?? 3 + varied, (n) => {
      const own = typeof ttl === "function" ? ttl(n) : ttl;
      const hits = n > 0 && !isBroken && gap <= TTL_MINUTES[own] && (typeof ttl !== "function" || ttl(n - 1) === own);
      const prompt = promptUnder(own, promptAt(n), hits ? promptAt(n - 1) : 0);
      const minutes = day * 1440 + hour * 60 + c + n * gap;
      const labels = { conversation_id: id, tags: { team } };
      if (of === "advisor") {
        const tool = { model: ADVISOR, caching: own === "off" ? undefined : { type: "ephemeral", ttl: own } };
        return record(advised(`${id}_${n}`, { model, advisor: ADVISOR, prompt, pass: counts(10, 20_000) }), minutes, {
          ...labels,
          request: requestWith(tool, { model }),
        });
      }
      const response = message(
        `${id}_${n}`,
        { ...prompt, output_tokens: 200, service_tier: isBatch ? "batch" : "standard" },
        { model },
      );
      if (of === "executor") return record(response, minutes, labels);
      return transcriptLine(response, minutes, {
        sessionId: id,
        cwd: `/work/${team}`,
        ...(of === "subagent" && { agentId: "a", isSidechain: true }),
      });
    });
  }).flat();
}

/** The days of `workload`, whose first is 2 November. */
export const period = (first, last) => ({ from: dayAfter(first), to: dayAfter(last) });
const dayAfter = (days) => new Date(Date.UTC(2026, 10, 2 + days)).toISOString().slice(0, 10);
