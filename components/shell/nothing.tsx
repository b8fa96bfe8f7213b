import { Code } from "@/components/ui/code";
import { Empty } from "@/components/ui/empty";
import { Link } from "@/components/ui/link";
import { toolDefinition } from "@/lib/usage/tool-definition";
import type { View } from "./view";

function ShowAll({ view, path }: { view: View; path: string }) {
  return (
    <Link className="button" href={view.href(path, { from: null, to: null, period: "all", filter: null, tz: view.tz })}>
      Show all data
    </Link>
  );
}

export function NothingSelected({ view, path }: { view: View; path: string }) {
  return (
    <Empty title="Nothing in this period and filter">
      <p>Widen the period, or remove a filter. Undated responses show only under All data.</p>
      <ShowAll view={view} path={path} />
    </Empty>
  );
}

export async function NoAdvisorCalls({ view, path }: { view: View; path: string }) {
  const { total } = await view.ask("spend");
  if (total.advisor_calls === 0 && total.advisor_usd === null) {
    return (
      <Empty title="These logs do not show the advisor's calls">
        <p>Claude Code's events and plain spans leave them out. Transcripts and the proxy keep them.</p>
        <Link className="button" href={view.href("/connect")}>
          Connect one of those
        </Link>
      </Empty>
    );
  }
  if (view.isNarrowed) {
    return (
      <Empty title="No advisor calls in this period and filter">
        <p>Widen the period, or remove a filter.</p>
        <ShowAll view={view} path={path} />
      </Empty>
    );
  }
  return (
    <Empty title="These logs have no advisor calls">
      <p>
        If you expected some, check that the logs keep <code>usage.iterations</code>: gateways and the SDK's non-beta
        stream helper drop it. To offer an advisor, run <code>/advisor</code> in Claude Code, or add this tool to a
        request.
      </p>
      <Code label="the tool definition">{toolDefinition({ model: "claude-opus-5-5", max_tokens: 2048 })}</Code>
    </Empty>
  );
}
