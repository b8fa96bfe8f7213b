import { ConversationCharts } from "@/components/conversations/charts";
import { Labels } from "@/components/conversations/labels";
import { linkToStep, Timeline } from "@/components/conversations/timeline";
import { Gaps } from "@/components/overview/gaps";
import { definePage } from "@/components/shell/page";
import { CACHING_NAMES } from "@/components/simulate/caching-names";
import { Swatch } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Facts, Notes } from "@/components/ui/prose";
import { Stat, Stats } from "@/components/ui/stats";
import { CAUSES } from "@/lib/analysis/miss-causes";
import { groupBy } from "@/lib/collections";
import {
  costName,
  count,
  counted,
  dollars,
  dollarsInDetail,
  duration,
  filterName,
  modelName,
  pairName,
  percent,
  periodName,
  timeName,
} from "@/lib/format";
import { showsAdvisor } from "@/lib/query/spend";

export const metadata = { title: "Conversation" };

/** The other gaps stand under the cost, or cannot be tied to one conversation. */
const GAPS_SHOWN = ["missing_subagents", "executor_only", "unfinished", "may_repeat"];

const PAGE = {
  path: "/conversation",
  shows: { title: "Conversation", listedOn: "/conversations", plural: "conversations" },
};

export default definePage(PAGE, async (view) => {
  const conversation = await view.ask("conversation", { id: view.params.id });
  const { started_at, ended_at, caching, timeline, subagents, executor_model, advisor_model } = conversation;
  const own = `conversation=${conversation.conversation}`;
  const filter = [...view.params.filter.filter((one) => !one.startsWith("conversation=")), own];
  const { gaps } = (await view.ask("spend", { filter: [own], from: null, to: null })).total;
  const part = view.isNarrowed && (await view.ask("spend", { filter })).total.cost_usd;
  const length = started_at && ended_at ? Date.parse(ended_at) - Date.parse(started_at) : 0;
  const remedy = conversation.source === "claude_code" ? "inClaudeCode" : "remedy";
  const causes = [
    ...groupBy(
      timeline.flatMap((step) => step.miss_cause ?? []),
      (cause) => cause,
    ),
  ];
  return (
    <>
      <p className="-mt-4 text-muted wrap-anywhere">
        {[
          conversation.conversation,
          advisor_model ? pairName(executor_model, advisor_model) : modelName(executor_model),
        ]
          .filter(Boolean)
          .join(" · ")}
      </p>
      {conversation.labels.length > 0 && (
        <div className="-mt-3">
          <Labels view={view} labels={conversation.labels} />
        </div>
      )}
      <Gaps view={view} total={{ gaps: gaps.filter(({ kind }) => GAPS_SHOWN.includes(kind)) }} />
      <Stats>
        <Stat label="Cost" value={costName(conversation.cost_usd)}>
          {part && part !== (conversation.cost_usd ?? "0") && (
            <span>
              {dollars(part)} of it in{" "}
              {[
                (view.params.from || view.params.to) && periodName(view.params.from, view.params.to),
                ...view.params.filter.map(filterName),
              ]
                .filter(Boolean)
                .join(", ")}
            </span>
          )}
          {conversation.unpriced_tokens > 0 && (
            <span>Without {counted(conversation.unpriced_tokens, "unpriced token")}</span>
          )}
          {conversation.unmetered_calls > 0 && (
            <span>Without {counted(conversation.unmetered_calls, "unmetered call")}</span>
          )}
        </Stat>
        {showsAdvisor(conversation) && (
          <Stat label={<Swatch colour="advisor">Advisor's share</Swatch>} value={percent(conversation.advisor_share)}>
            <span>
              {conversation.advisor_usd === null ? "An unknown cost" : dollars(conversation.advisor_usd)} in{" "}
              {counted(conversation.advisor_calls, "call")}
            </span>
            {conversation.truncated_calls + conversation.failed_calls > 0 && (
              <span>
                {conversation.truncated_calls} truncated, {conversation.failed_calls} failed
              </span>
            )}
          </Stat>
        )}
        <Stat label="Lost to cache misses" value={costName(conversation.wasted_usd)}>
          {counted(conversation.cache_misses, "miss", "misses")}
        </Stat>
        <Stat label="Responses" value={count(conversation.responses)}>
          <span>
            {timeName(started_at, view.tz)}
            {length > 0 && `, for ${duration(length)}`}
          </span>
          {subagents > 0 && <span>With {counted(subagents, "subagent")}</span>}
        </Stat>
      </Stats>
      {causes.length > 0 && (
        <Card title="Why the cache missed">
          <ul className="flex flex-col gap-1">
            {causes.map(([cause, steps]) => (
              <li key={cause}>
                <b className="font-medium">{CAUSES[cause].name}</b>,{" "}
                <Link
                  href={linkToStep(
                    view,
                    conversation.conversation,
                    1 + timeline.findIndex((step) => step.miss_cause === cause),
                  )}
                >
                  {steps.length === 1 ? "once" : `${count(steps.length)} times`}
                </Link>
                . <span className="text-muted">{CAUSES[cause][remedy]}</span>
              </li>
            ))}
          </ul>
        </Card>
      )}
      <ConversationCharts view={view} conversation={conversation} />
      {caching && (
        <Card
          title="What caching the advisor's prompt would have done"
          about={`The advisor's cost here is lowest with caching ${caching.best === "off" ? "off" : `on at ${caching.best}`}.${caching.has_setting ? "" : " This source has no such setting."}`}
        >
          <Facts
            facts={{
              "As logged": dollarsInDetail(caching.logged_usd),
              [CACHING_NAMES.off]: dollarsInDetail(caching.off_usd),
              [CACHING_NAMES["5m"]]: dollarsInDetail(caching.ttl_5m_usd),
              [CACHING_NAMES["1h"]]: dollarsInDetail(caching.ttl_1h_usd),
            }}
          />
        </Card>
      )}
      <Timeline view={view} conversation={conversation} />
      <Notes
        lines={[
          conversation.times_inferred && "Where the log has no time, it is inferred from the response's id.",
          !conversation.known &&
            "No conversation id or request was logged, so this response stands alone. Log a conversation_id to join it to the others.",
        ]}
      />
    </>
  );
});
