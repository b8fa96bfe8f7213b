import { headers } from "next/headers";
import { HistoryCard } from "@/components/connect/history-card";
import { Listening } from "@/components/connect/listening";
import { Steps } from "@/components/connect/steps";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Pills } from "@/components/ui/pills";
import { Notes } from "@/components/ui/prose";
import { isLoopback } from "@/lib/admin/access/loopback";
import { limitLines, STACKS, type StackId } from "@/lib/ingest/connect/snippets";

export const metadata = { title: "Connect" };

const STACK_IDS = Object.keys(STACKS) as StackId[];

/** The address that users type. The access check has made sure that the Host is this server's. */
async function serverAddress() {
  const sent = await headers();
  const scheme = sent.get("x-forwarded-proto") === "https" ? "https" : "http";
  return new URL(process.env.ADVISOR_LEDGER_URL || `${scheme}://${sent.get("host")}`);
}

export default definePage({ path: "/connect" }, async (view) => {
  const stack = STACK_IDS.find((id) => id === view.params.stack) ?? "typescript";
  const isFleet = stack === "claude_code_fleet";
  const address = await serverAddress();
  const isShared = Boolean(view.visitor?.name);
  return (
    <>
      <Pills
        label="Your stack"
        choices={STACK_IDS.map((id) => ({
          name: STACKS[id].name,
          href: view.href("/connect", { stack: id }),
          isCurrent: id === stack,
        }))}
      />
      {stack === "claude_code" && <HistoryCard view={view} />}
      <Card title={STACKS[stack].name} about={STACKS[stack].about}>
        {isFleet && isLoopback(address.hostname) && (
          <p>
            <Badge tone="warn">Only this machine can reach this address.</Badge> For a fleet,{" "}
            {!isShared && "create an admin token in Settings, "}start the server with --host, and open this page by the
            address that the laptops will use.
          </p>
        )}
        <Steps stack={stack} serverUrl={address.origin} token={isShared ? (view.isAdmin ? "create" : "ask") : "none"} />
        <Notes
          lines={[
            !isFleet &&
              "These lines need the advisor-ledger package on that machine. Its README shows how to install it.",
            !stack.startsWith("claude_code") &&
              'The light package, which "npm pack ./dist/middleware" makes in a clone, does the same without the dashboard: import from advisor-ledger-sdk, or run advisor-ledger-proxy.',
          ]}
        />
      </Card>
      {view.isSample ? (
        <ReadOnly view={view} path="/connect" />
      ) : view.isLimited ? null : (
        <Listening
          opening={{ ...(await view.ask("senders")), at: Date.now(), isShared }}
          tz={view.tz}
          hint={
            stack === "typescript"
              ? "If it does not, check the SDK's version: before 0.101 it ignores middleware."
              : undefined
          }
        />
      )}
      <Card
        id="limits"
        title="Stop spend at a limit"
        about={`${stack.startsWith("claude_code") ? "Transcripts and events come too late to stop anything, so this needs the proxy. " : ""}These lines obey your budgets, withdraw the advisor after 5 calls in a conversation, and refuse one that has cost $20. Keep only what you want.`}
      >
        <Code label="the lines with limits">{limitLines(stack, address.origin)}</Code>
      </Card>
    </>
  );
});
