import { Calls } from "@/components/advice/calls";
import { Pairs } from "@/components/advice/pairs";
import { Rates } from "@/components/advice/rates";
import { NoAdvisorCalls } from "@/components/shell/nothing";
import { definePage } from "@/components/shell/page";
import { OutcomeBadge, Swatch } from "@/components/ui/badge";
import { Link } from "@/components/ui/link";
import { Method, Verdict } from "@/components/ui/prose";
import { Stat, Stats } from "@/components/ui/stats";
import { costName, count, counted, dollars, percent } from "@/lib/format";

export const metadata = { title: "Advice" };

const PAGE_ROWS = 25;

export default definePage({ path: "/advice", isScoped: true }, async (view) => {
  const { outcome, error_code, cap, unmetered, cursor } = view.params;
  const outcomes = await view.ask("outcomes");
  const { total } = outcomes;
  if (total.calls === 0) return <NoAdvisorCalls view={view} path="/advice" />;
  const list = await view.ask("advice", { outcome, error_code, cap, unmetered, cursor, limit: PAGE_ROWS });
  const [mostCut] = outcomes.by_team;
  const { pairs, total: spend } = await view.ask("overview");
  const callsWith = (wanted: string | null) => view.href("/advice#calls", { cap, outcome: wanted });
  return (
    <>
      {mostCut && mostCut.truncated_calls > 0 && outcomes.by_team.length > 1 && (
        <Verdict>
          Advice was cut off most in{" "}
          <Link href={view.narrowed("/advice#calls", mostCut.filter, { outcome: "truncated" })}>{mostCut.team}</Link>:{" "}
          {count(mostCut.truncated_calls)} of its {counted(mostCut.calls, "call")}.
        </Verdict>
      )}
      <Stats>
        <Stat
          label={<Swatch colour="advisor">Advisor spend</Swatch>}
          value={costName(spend.advisor_usd)}
          href={view.href("/explore", { sort: "advisor" })}
        >
          {spend.advisor_share !== null && `${percent(spend.advisor_share)} of all spend`}
        </Stat>
        <Stat label="Advisor calls" value={count(total.calls)} href={callsWith(null)}>
          {count(total.answered_calls)} answered in full
          {total.unanswered_calls > 0 && `, ${count(total.unanswered_calls)} unanswered`}
        </Stat>
        <Stat
          label={<OutcomeBadge outcome="truncated" />}
          value={percent(total.truncation_rate)}
          href={callsWith("truncated")}
        >
          <span>
            {counted(total.truncated_calls, "call")}
            {total.truncated_calls > 0 &&
              total.truncated_usd !== null &&
              `, which cost ${total.truncated_without_cost > 0 ? "at least " : ""}${dollars(total.truncated_usd)}`}
          </span>
          {total.unknown_calls > 0 && <span>{count(total.unknown_calls)} more of unknown outcome</span>}
        </Stat>
        <Stat label={<OutcomeBadge outcome="failed" />} value={percent(total.failure_rate)} href={callsWith("failed")}>
          {counted(total.failed_calls, "call")} with no advice
        </Stat>
      </Stats>
      <Rates view={view} outcomes={outcomes} />
      {pairs.length > 0 && <Pairs view={view} pairs={pairs} />}
      <Calls view={view} list={list} total={total} />
      <Method
        lines={[
          "The truncation rate is the share of advice that stopped at its cap. Failed calls and those of unknown outcome do not count.",
          "The failure rate is the share of all calls that returned an error.",
        ]}
      />
    </>
  );
});
