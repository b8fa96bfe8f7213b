import { Chart } from "@/components/charts/chart";
import { Timeline, withRunningTotals } from "@/components/conversations/timeline";
import { definePage } from "@/components/shell/page";
import { CACHING_NAMES } from "@/components/simulate/caching-names";
import { Swatch } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Facts, Notes } from "@/components/ui/prose";
import { Stat, Stats } from "@/components/ui/stats";
import {
  count,
  counted,
  dollars,
  dollarsInDetail,
  duration,
  modelName,
  pairName,
  percent,
  timeName,
} from "@/lib/format";

export const metadata = { title: "Conversation" };

const PAGE = {
  path: "/conversation",
  title: "Conversation",
  listedOn: { path: "/conversations", name: "conversations" },
};

export default definePage(PAGE, async (view) => {
  const conversation = await view.ask("conversation", { id: view.params.id });
  const { started_at, ended_at, caching, timeline, subagents, executor_model, advisor_model } = conversation;
  const length = started_at && ended_at ? Date.parse(ended_at) - Date.parse(started_at) : 0;
  return (
    <>
      <p className="-mt-4 text-muted wrap-anywhere">
        {[
          conversation.conversation,
          conversation.team,
          advisor_model ? pairName(executor_model, advisor_model) : modelName(executor_model),
        ]
          .filter(Boolean)
          .join(" · ")}
      </p>
      <Stats>
        <Stat label="Cost" value={dollars(conversation.cost_usd)}>
          {conversation.unpriced_tokens > 0 && (
            <span>Without {counted(conversation.unpriced_tokens, "unpriced token")}</span>
          )}
          {conversation.unmetered_calls > 0 && (
            <span>Without {counted(conversation.unmetered_calls, "unmetered call")}</span>
          )}
        </Stat>
        <Stat label={<Swatch colour="advisor">Advisor's share</Swatch>} value={percent(conversation.advisor_share)}>
          {dollars(conversation.advisor_usd)} on advice
        </Stat>
        <Stat label="Advisor calls" value={count(conversation.advisor_calls)}>
          {conversation.truncated_calls} truncated, {conversation.failed_calls} failed
        </Stat>
        <Stat label="Responses" value={count(conversation.responses)}>
          <span>
            {timeName(started_at, view.tz)}
            {length > 0 && `, for ${duration(length)}`}
          </span>
          {subagents > 0 && <span>With {counted(subagents, "subagent")}</span>}
        </Stat>
      </Stats>
      {timeline.length > 3 && (
        <Card title="Cumulative cost">
          <Chart
            label="Cumulative cost by step"
            rows={withRunningTotals(timeline)}
            x="step"
            xName="Step"
            unit="dollars"
            height={200}
            series={[
              { field: "rest_usd", name: "Executor and other", colour: "executor", shape: "stack" },
              { field: "advisor_usd", name: "Advisor", colour: "advisor", shape: "stack" },
            ]}
          />
        </Card>
      )}
      {caching && (
        <Card
          title="What caching would have done"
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
