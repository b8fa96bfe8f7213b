import { headers } from "next/headers";
import { HistoryCard } from "@/components/connect/history-card";
import { Listening } from "@/components/connect/listening";
import { SenderName, Steps } from "@/components/connect/steps";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Code } from "@/components/ui/code";
import { Pills } from "@/components/ui/pills";
import { Notes } from "@/components/ui/prose";
import { limitLines, SHELLS, type ShellId, STACKS, type StackId, USUAL_SENDER } from "@/lib/ingest/connect/snippets";
import { isLoopback } from "@/lib/loopback";

export const metadata = { title: "Connect" };

const SENDERS_SHOWN = 25;
const SHELL_IDS = Object.keys(SHELLS) as ShellId[];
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
  const isOnWindows = (await headers()).get("user-agent")?.includes("Windows");
  const shell = SHELL_IDS.find((id) => id === view.params.shell) ?? (isOnWindows ? "powershell" : "sh");
  const { name } = view.params;
  // The name goes into lines that people paste into a shell, and anyone can write it into a link.
  const sender =
    name?.replace(/[^\p{L}\p{N}._@ -]/gu, "").slice(0, 100) || (stack === "claude_code" ? "my-laptop" : USUAL_SENDER);
  const connection = { serverUrl: address.origin, sender, shell };
  const asked = { top: SENDERS_SHOWN, name: isFleet ? "claude-code" : sender };
  return (
    <>
      <Pills
        label="Your stack"
        choices={STACK_IDS.map((id) => ({
          name: STACKS[id].name,
          href: view.href("/connect", { stack: id, shell: view.params.shell, name }),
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
        {!isFleet && (
          <div className="flex flex-wrap items-end justify-between gap-3">
            <SenderName key={sender} name={sender} />
            <Pills
              label="Your shell"
              choices={SHELL_IDS.map((id) => ({
                name: SHELLS[id].name,
                href: view.href("/connect", { stack, name, shell: id }),
                isCurrent: id === shell,
              }))}
            />
          </div>
        )}
        <Steps stack={stack} connection={connection} token={isShared ? (view.canChange ? "create" : "ask") : "none"} />
        <Notes lines={[!isFleet && "Behind a company's proxy, set HTTPS_PROXY as usual."]} />
      </Card>
      {view.isSample ? (
        <ReadOnly view={view} path="/connect" />
      ) : view.isLimited ? null : (
        <Listening
          key={asked.name}
          opening={{ ...(await view.ask("senders", asked)), asked, at: Date.now(), isShared }}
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
        <Code label="the lines with limits">{limitLines(stack, connection)}</Code>
        <Notes
          lines={[
            stack.startsWith("claude_code") &&
              "Behind any proxy, Claude Code turns off Remote Control and server-managed settings. Its docs say that it turns off tool search too.",
          ]}
        />
      </Card>
    </>
  );
});
