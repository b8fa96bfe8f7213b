import type { Range, Sums } from "@/lib/analysis/replay";
import {
  callsAgainst,
  costUnder,
  countPasses,
  histogramOf,
  LARGEST_LIMIT,
  LIMITS_TRIED,
  outputsOf,
  PUBLISHED,
  savingOf,
  sumsOf,
  wasRefused,
} from "@/lib/analysis/replay";
import { ascending, sumOf } from "@/lib/collections";
import { count, counted, dollars, modelName, percent } from "@/lib/format";
import { LISTED_BY_ID } from "@/lib/usage/pricing/list-prices";
import { average, shareOf, usd } from "@/lib/usage/pricing/money";
import { advisorsAtLeastAsStrongAs, pairStatus } from "@/lib/usage/pricing/pairs";
import { SOURCES } from "@/lib/usage/row";
import { isCommon } from "./faults";
import { usualValue } from "./free-wins";
import type { Rule, Subject } from "./step";
import { isWorthwhile, MIN_REQUESTS } from "./step";

const API = ["api"] as const;
const API_AND_CLAUDE_CODE = ["api", "claude_code"] as const;

const tradeOff = (sources: Rule["sources"], find: Rule["find"]): Rule => ({ type: "trade_off", sources, find });

const meanOutput = (calls: Sums) => count(calls.tokens().output / calls.rows);
const truncatedIn = (calls: Sums) => calls.where((kind) => kind.outcome === "truncated");

const setCap = tradeOff(API, ({ calls: all }) => {
  const cap = PUBLISHED.suggestedCap;
  const uncapped = sumsOf(all.filter(({ ran }) => !ran.max_tokens));
  const [calls, { over }] = [uncapped.priced(), callsAgainst(uncapped, cap)];
  // Without a request, a truncation is the only sign that a cap is set.
  if (calls.rows < MIN_REQUESTS || over < calls.rows / 4 || truncatedIn(uncapped).rows > 0) return undefined;
  return {
    kind: "set_cap",
    title: `Cap advice at ${count(cap)} tokens`,
    evidence: `${count(over)} of ${counted(calls.rows, "uncapped call")} ran past ${count(cap)} tokens, and the mean is ${meanOutput(calls)}.`,
    risk: "The advisor has less room to think. Anthropic saw almost no truncation at this cap; watch the Advice page.",
    observations: calls.rows,
    settings: { max_tokens: cap },
  };
});

const raiseCap = tradeOff(API, ({ calls: groups }) => {
  const calls = sumsOf(groups).where(({ outcome }) => outcome === "answered" || outcome === "truncated");
  const truncated = truncatedIn(calls);
  if (calls.rows < MIN_REQUESTS || !isCommon(truncated.rows, calls.rows)) return undefined;
  const [commonest] = truncated.list().sort((a, b) => b.rows - a.rows);
  const cap = commonest?.rateClass.kind.cap ?? outputsOf(truncated).quantile(0.5) ?? PUBLISHED.smallestCap;
  const raised = Math.max(PUBLISHED.suggestedCap, 2 * cap);
  return {
    kind: "raise_cap",
    title: `Raise the cap from ${count(cap)} to ${count(raised)} tokens`,
    evidence: `${count(truncated.rows)} of ${counted(calls.rows, "call")} (${percent(truncated.rows / calls.rows)}) were cut off, and gave incomplete advice.`,
    risk: "Advice gets longer and slower, since the advisor writes to fit its cap.",
    observations: calls.rows,
    settings: { max_tokens: raised },
    from: cap,
    calls: { outcome: "truncated" },
  };
});

const askForBrevity = tradeOff(API, ({ calls: groups }) => {
  const calls = sumsOf(groups).priced();
  const [typicalLeast, typicalMost] = PUBLISHED.typicalOutput;
  if (calls.rows < MIN_REQUESTS || 2 * outputsOf(calls).count((output) => output > typicalMost) <= calls.rows)
    return undefined;
  return {
    kind: "ask_for_brevity",
    title: "Ask the advisor to be brief",
    evidence: `Advice averages ${meanOutput(calls)} tokens, above Anthropic's typical ${count(typicalLeast)}–${count(typicalMost)}.`,
    risk: "The range is Anthropic's older figure of 35–45% less output, not yours. The executor may call more often. Logs do not show whether your prompt asks this already.",
    observations: calls.rows,
    settings: { advice_share: PUBLISHED.briefShare },
    change: {
      where: "A line in the user's message, which the advisor reads",
      text: "Advisor: give only the next steps and the main risk, in under 100 words.",
    },
  };
});

const limitCalls = tradeOff(API, ({ calls: ofCalls, groups, base }) => {
  const [calls, sizes] = [sumsOf(ofCalls).priced().rows, histogramOf(ofCalls, "callsPerConversation")];
  const conversations = sizes.count();
  if (conversations < 5 || calls < MIN_REQUESTS) return undefined;
  const busiest = Math.ceil(conversations / 5);
  const usualMost = sizes.nth(conversations - busiest) as number;
  const busiestCalls =
    busiest * usualMost + sumOf(sizes.counts, ([size, times]) => Math.max(0, size - usualMost) * times);
  if (2 * busiestCalls <= calls) return undefined;

  const limit = Math.min(LARGEST_LIMIT, Math.max(PUBLISHED.callsPerTask[1], usualMost));
  const [byBudget] = savingOf(groups, { per_conversation: limit }, base);
  const [byTurn] = LIMITS_TRIED.includes(limit) ? savingOf(groups, { max_uses: limit }, base) : [0n];
  const shared = {
    evidence: `${count(busiest)} of ${counted(conversations, "conversation")} made ${percent(busiestCalls / calls)} of the calls, up to ${count(sizes.quantile(1))} each.`,
    observations: calls,
  };
  const risk = "The busiest conversations may be the hardest, and their executor may then need more turns.";
  // max_uses is one line to set, so it wins wherever it gets most of what a budget would.
  if (byTurn > 0n && byTurn * 5n >= byBudget * 4n)
    return {
      ...shared,
      risk,
      kind: "set_max_uses",
      title: `Set max_uses to ${limit}`,
      settings: { max_uses: limit },
      from: usualValue(ofCalls, "max_uses", limit),
    };
  if (byBudget <= 0n) return undefined;
  return {
    ...shared,
    kind: "set_conversation_budget",
    title: `Limit conversations to ${limit} advisor calls`,
    risk: `${risk} Withdrawing the tool loses the executor's cache once, and the saving is net of that.`,
    settings: { per_conversation: limit },
  };
});

const raiseMaxUses = tradeOff(API, ({ calls: groups, base }) => {
  const calls = sumsOf(groups);
  const refused = calls.where(wasRefused).rows;
  if (!isCommon(refused, calls.rows)) return undefined;
  const from = usualValue(
    groups.filter(({ sums }) => sums.where(wasRefused).rows > 0),
    "max_uses",
  );
  const wanted = Math.max((from ?? 0) + 1, histogramOf(groups, "turnsAtLimit").quantile(0.9) ?? 0);
  const meanCost = average(costUnder(groups, base)[0], calls.priced().rows);
  return {
    kind: "raise_max_uses",
    title: `Raise max_uses to ${wanted}`,
    evidence: `${count(refused)} of ${counted(calls.rows, "call")} were refused with max_uses_exceeded, so the executor went on without advice that it had asked for.`,
    risk: "Each extra call costs about as much as the others. Keep the limit if it is there to hold costs down.",
    observations: calls.rows,
    settings: { max_uses: wanted },
    from,
    calls: { outcome: "failed", error_code: "max_uses_exceeded" },
    saving: [-(meanCost ?? 0n) * BigInt(refused), 0n],
  };
});

const isFableClass = (model: string | null) => /^claude-(?:fable|mythos)-/.test(model ?? "");
/** Each Mythos model costs the same as its Fable twin, so naming it to others would add nothing. */
const isOpenTo = (model: string, current: string) => model.includes("mythos") === current.includes("mythos");
const lineOf = (model: string) => LISTED_BY_ID.get(model)?.pairLine ?? Infinity;
const pricedCalls = ({ calls }: Subject) => sumsOf(calls).priced().rows;
const withAllowance = (risk: string, [least, most]: Range) =>
  least < most ? `${risk} It counts about 30% more tokens for the same text, which the low end allows for.` : risk;

/** Some models in a role, those that save the most first, with what that role cost and would cost. */
function tried({ calls, passes, base }: Subject, role: "executor" | "advisor", models: string[]) {
  const groups = role === "advisor" ? calls : passes;
  const [before] = costUnder(groups, base);
  return models
    .map((model) => ({ model, before, saving: savingOf(groups, { [role]: model }, base) }))
    .map((one) => ({
      ...one,
      costs: `would have cost ${dollars(usd(before - one.saving[1]))} instead of ${dollars(usd(before))}`,
    }))
    .sort((a, b) => ascending(b.saving[0], a.saving[0]));
}

const selfAdvising = tradeOff(SOURCES, (subject) => {
  const { executor, advisor } = subject.id;
  if (executor !== advisor || pricedCalls(subject) < MIN_REQUESTS) return undefined;
  return {
    kind: "self_advising",
    title: `Stop ${modelName(advisor)} advising itself`,
    evidence: `In ${counted(pricedCalls(subject), "call")}, the advisor was the executor's own model.`,
    risk: "A second look by the same model can still catch mistakes. If it does, a stronger advisor is the other way out.",
    observations: pricedCalls(subject),
    settings: { alone: "executor" },
  };
});

const cheaperAdvisor = tradeOff(SOURCES, (subject) => {
  const { executor, advisor, owner } = subject.id;
  if (!advisor || pricedCalls(subject) < MIN_REQUESTS) return undefined;
  // Claude Code silently drops any other advisor from a Fable executor.
  const needsFable = owner.source === "claude_code" && isFableClass(executor);
  const candidates = advisorsAtLeastAsStrongAs(advisor)
    .filter((model) => model !== executor && isOpenTo(model, advisor) && (!needsFable || isFableClass(model)))
    // Managed Agents do not log the executor, but whichever accepts this advisor accepts one that ranks as high.
    .filter((model) => executor === null || pairStatus(executor, model) === "valid");
  const [best] = tried(subject, "advisor", candidates);
  if (!best || best.saving[0] <= 0n) return undefined;
  return {
    kind: "cheaper_advisor",
    title: `Try ${modelName(best.model)} as the advisor`,
    evidence: `Of the advisors that rank at least as high as ${modelName(advisor)} among Anthropic's pairs, it saves the most. The same ${counted(pricedCalls(subject), "call")} ${best.costs}.`,
    risk: withAllowance("Another model gives other advice, of another length.", best.saving),
    observations: pricedCalls(subject),
    settings: { advisor: best.model },
    from: advisor,
  };
});

const advisorAlone = tradeOff(API_AND_CLAUDE_CODE, (subject) => {
  const { id, groups, passes, base } = subject;
  if (!id.advisor || id.executor === id.advisor || pricedCalls(subject) < MIN_REQUESTS) return undefined;
  const [[before], saving] = [costUnder(groups, base), savingOf(groups, { alone: "advisor" }, base)];
  // Where the executor's side is not logged or not priced, the advisor alone would only seem free.
  if (sumsOf(passes).cost() === 0n || saving[0] <= 0n) return undefined;
  return {
    kind: "advisor_alone",
    title: `Try ${modelName(id.advisor)} on its own`,
    evidence: `The pair cost ${dollars(usd(before))}. With no advisor, ${modelName(id.advisor)} would have cost ${dollars(usd(before - saving[1]))} for the same work, counting the conversations that never consulted.`,
    risk: withAllowance("The stronger model would take other steps and write other amounts.", saving),
    observations: pricedCalls(subject),
    settings: { alone: "advisor" },
  };
});

const cheaperExecutor = tradeOff(API_AND_CLAUDE_CODE, (subject) => {
  const [{ executor, advisor }, requests] = [subject.id, countPasses(subject.passes)];
  if (!executor || requests < MIN_REQUESTS) return undefined;
  // Haiku is too long a step down to propose on cost alone.
  const candidates = [...LISTED_BY_ID.keys()]
    .filter((model) => lineOf(model) < Infinity && !model.includes("haiku") && isOpenTo(model, executor))
    .filter((model) => model !== advisor && (!advisor || pairStatus(model, advisor) !== "invalid"));
  // Another executor is a large change to test, so it must save a fifth.
  const cheaper = tried(subject, "executor", candidates).filter(({ saving, before }) =>
    isWorthwhile(saving[0], 4n * before),
  );
  const asStrong = cheaper.find(({ model }) => lineOf(model) <= lineOf(executor));
  const best = asStrong ?? cheaper.sort((a, b) => lineOf(a.model) - lineOf(b.model))[0];
  if (!best) return undefined;
  const why = asStrong
    ? `Of the models that rank at least as high as ${modelName(executor)} among Anthropic's pairs, it saves the most.`
    : "It is the strongest model that saves a fifth.";
  return {
    kind: "cheaper_executor",
    title: `Try ${modelName(best.model)} as the ${advisor ? "executor" : "model"}`,
    evidence: `${why} The same ${counted(requests, "request")} ${best.costs}.`,
    risk: withAllowance("Another model may need more steps, or fail more tasks.", best.saving),
    observations: requests,
    settings: { executor: best.model },
    from: executor,
  };
});

const seldomConsulted = tradeOff(API, ({ offeredConversations: offered, firstCallTurns, id }) => {
  const [consulted, firstTurn] = [firstCallTurns.count(), firstCallTurns.quantile(0.5)];
  if (offered < 20 || consulted >= offered / 5) return undefined;
  const shared = {
    evidence: `The advisor was offered in ${counted(offered, "conversation")} and consulted in ${count(consulted)} (${percent(consulted / offered)})${firstTurn ? `, typically first at turn ${firstTurn}` : ""}.`,
    observations: offered,
  };
  if (id.executor === PUBLISHED.remindedModel && (firstTurn ?? 0) < PUBLISHED.lateFirstCallTurn)
    return {
      ...shared,
      kind: "add_reminder",
      title: "Remind the executor of its advisor at turn 2",
      risk: "More calls cost more. Anthropic found that such a reminder raised Haiku 4.5's pass rate by about 7 points.",
      change: {
        where: "A user message before the second turn, if the advisor has not been called",
        text: "You can consult your advisor. If the approach is not obvious, do so before you go further.",
      },
    };
  return {
    ...shared,
    kind: "seldom_consulted",
    title: "Tell the executor when to consult, or drop the advisor",
    risk: "More calls cost more, and easy tasks may need none. Anthropic found that a turn-2 reminder helps only Haiku 4.5, and only where the first call comes before turn 7.",
    change: {
      where: "In the system prompt",
      text: "Consult the advisor before you commit to an approach, and again when the same error comes back.",
    },
  };
});

const consultEarlier = tradeOff(API_AND_CLAUDE_CODE, ({ practice: { writing, before, after }, id }) => {
  if (writing < MIN_REQUESTS || 2 * before >= writing) return undefined;
  return {
    kind: "consult_earlier",
    report: "patterns",
    title: "Have the executor consult before it first writes",
    evidence: `Of ${counted(writing, "conversation")} that wrote something, ${percent(before / writing)} consulted before their first write, and ${percent(after / writing)} after their last. Anthropic advises both.`,
    risk: "More calls cost more, though an early one has the shortest prompt. Small edits may need no advice.",
    observations: writing,
    change: {
      where: id.owner.source === "api" ? "In the system prompt" : "In CLAUDE.md",
      text: "Look around first, then ask the advisor about your plan before you change anything. When you think you are done, ask once more.",
    },
  };
});

const subagentAdvice = tradeOff(["claude_code"], ({ calls: groups }) => {
  const calls = sumsOf(groups.filter((group) => group.isSubagent)).priced();
  const share = shareOf(calls.cost(), sumsOf(groups).cost()) ?? 0;
  if (calls.rows < MIN_REQUESTS || share < 0.3) return undefined;
  return {
    kind: "limit_subagent_advice",
    title: "Keep subagents from consulting the advisor",
    evidence: `Subagents made ${counted(calls.rows, "call")}, which is ${percent(share)} of the advisor's cost here.`,
    risk: "This is an instruction and not a setting, so it may not always hold. Subagents with hard tasks may do worse.",
    observations: calls.rows,
    saving: [0n, calls.cost()],
    change: {
      where: "In the prompt of each routine subagent, in .claude/agents/",
      text: "Do not consult the advisor. If you are unsure, say so in your report.",
    },
  };
});

/** Each trade-off is replayed on top of the sure free wins, and of no other trade-off. */
export const TRADE_OFFS = [
  setCap,
  raiseCap,
  askForBrevity,
  limitCalls,
  raiseMaxUses,
  selfAdvising,
  cheaperAdvisor,
  advisorAlone,
  cheaperExecutor,
  seldomConsulted,
  consultEarlier,
  subagentAdvice,
];
