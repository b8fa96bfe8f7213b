// Only what changes is offered to copy, so nothing that a log did not show is dropped.

import type { Caching, Scenario } from "@/lib/analysis/replay";
import { PUBLISHED } from "@/lib/analysis/replay";
import { groupBy } from "@/lib/collections";
import type { Source } from "@/lib/usage/row";
import { CAUSES } from "../miss-causes";
import type { Change } from "./step";

const TOOL = "Add to the advisor tool's definition, for new conversations";
const REQUEST = "Set in each request";
const SETTINGS_FILE = "In Claude Code's settings.json";

const cacheControl = (ttl: Caching) => (ttl === "off" ? null : { type: "ephemeral", ttl });

function forApi(scenario: Scenario): (Change | false | undefined | "" | 0)[] {
  const { caching, max_tokens, max_uses, per_conversation, executor_cache, executor, advisor, alone, batch } = scenario;
  return [
    scenario.mended && { where: "In your prompt", text: CAUSES.prefix_changed.remedy },
    executor_cache === "off" && {
      where: "In each request",
      text: "Remove cache_control from the request and from its blocks.",
    },
    executor_cache &&
      executor_cache !== "off" && {
        where: "At the top level of each request, and on any block that has one",
        json: { cache_control: cacheControl(executor_cache) },
      },
    executor && { where: REQUEST, json: { model: executor } },
    alone && { where: "For new conversations", text: "Remove the advisor from the tools." },
    !alone && advisor && { where: TOOL, json: { model: advisor } },
    !alone && caching && { where: TOOL, json: { caching: cacheControl(caching) } },
    !alone && max_tokens && { where: TOOL, json: { max_tokens } },
    !alone && max_uses && { where: TOOL, json: { max_uses } },
    !alone &&
      per_conversation && {
        where:
          "In Advisor Ledger's middleware or proxy, since the API has no limit for a conversation. Give the SDK's tool runner thread: false",
        text: `advisorLedger({ url, maxAdvisorCalls: ${per_conversation} })\nadvisor-ledger proxy --max-advisor-calls ${per_conversation}`,
      },
    scenario.compact_at && {
      where: "In each request, with the beta compact-2026-01-12. Send the compaction blocks back with the history",
      json: {
        context_management: {
          edits: [{ type: "compact_20260112", trigger: { type: "input_tokens", value: scenario.compact_at } }],
        },
      },
    },
    batch && {
      where: "In place of messages.create",
      text: "client.beta.messages.batches.create({ requests: [{ custom_id, params }] })",
    },
  ];
}

const forClaudeCode = ({ mended, executor_cache, subagent_cache, executor, advisor, alone, compact_at }: Scenario) => [
  compact_at && { where: SETTINGS_FILE, json: { autoCompactWindow: compact_at + PUBLISHED.autoCompact.margin } },
  mended && { where: "In each session", text: CAUSES.prefix_changed.inClaudeCode },
  executor_cache && { where: SETTINGS_FILE, json: { promptCacheTtl: executor_cache } },
  subagent_cache && { where: SETTINGS_FILE, json: { subagentPromptCacheTtl: subagent_cache } },
  executor && { where: SETTINGS_FILE, json: { model: executor } },
  alone
    ? { where: "In Claude Code", text: "/advisor off" }
    : advisor && { where: SETTINGS_FILE, json: { advisorModel: advisor } },
];

const forAgents = ({ executor, advisor, alone }: Scenario) => [
  executor && { where: "In the agent", json: { model: executor } },
  alone
    ? { where: "For new sessions", text: "Remove the advisor from the agent." }
    : advisor && { where: "In the agent", json: { multiagent: { advisor: { type: "enabled", model: advisor } } } },
];

export function changesFor(scenario: Scenario, source: Source, loggedAdvisor: string | null): Change[] {
  const executor = scenario.alone === "advisor" ? (scenario.advisor ?? loggedAdvisor ?? undefined) : scenario.executor;
  const all = { api: forApi, claude_code: forClaudeCode, managed_agents: forAgents }[source]({ ...scenario, executor });
  return all.filter(Boolean) as Change[];
}

/** One text for each place. */
export const definitionOf = (changes: Change[]) =>
  [...groupBy(changes, ({ where }) => where)].map(([where, same]) => ({
    where,
    text:
      "text" in same[0]
        ? same[0].text
        : JSON.stringify(Object.assign({}, ...same.map((one) => "json" in one && one.json)), null, 2),
  }));
