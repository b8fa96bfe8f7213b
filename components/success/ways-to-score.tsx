import type { View } from "@/components/shell/view";
import { Card } from "@/components/ui/card";
import { CaptionedCode } from "@/components/ui/code";
import { Link } from "@/components/ui/link";
import { AddScores } from "./add-scores";

const WAYS = [
  ["A file, as CSV or JSON Lines", "conversation_id,passed,task\nrun1-login,true,login\nrun2-login,false,login"],
  ["From a terminal or CI", "advisor-ledger scores import scores.csv"],
  ["From the middleware", 'ledger.score({ conversationId, passed: true, task: "login" });'],
] as const;

export function WaysToScore({ view, isFirst }: { view: View; isFirst: boolean }) {
  if (!isFirst && !view.canChange) return null;
  return (
    <Card
      title={isFirst ? "No scores yet" : "Add scores"}
      about={
        isFirst
          ? "Logs show what the advisor costs, and scores show what it buys. Run the same tasks with it and without it, and say of each conversation whether it succeeded: tests passed, a thumbs up, or a grade from 0 to 1."
          : "Give conversation_id, and passed or a score from 0 to 1. A later score replaces an earlier one."
      }
    >
      {view.canChange ? <AddScores /> : <p>Ask an admin to upload scores, or send them with an ingest token.</p>}
      {isFirst && (
        <>
          <div className="grid gap-4 lg:grid-cols-3">
            {WAYS.map(([name, code]) => (
              <CaptionedCode key={name} caption={name} label={`the example: ${name}`}>
                {code}
              </CaptionedCode>
            ))}
          </div>
          <p className="text-muted">
            A conversation's id is the one under <Link href={view.href("/conversations")}>Conversations</Link>; in
            Claude Code it is the session's. Or <Link href="/success?data=sample">see an experiment in the sample</Link>
            .
          </p>
        </>
      )}
    </Card>
  );
}
