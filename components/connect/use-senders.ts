import { useEffect, useState } from "react";
import { callApi } from "@/components/forms/call-api";
import type { Answer } from "@/lib/reports";

const ASK_EVERY_MS = 2000;
/** A sender that was heard so lately counts as connected, so that a reload still says so. */
const LATELY_MS = 10 * 60_000;

export type Sender = Answer<"senders">["senders"][number];

export interface Opening extends Answer<"senders"> {
  /** What the server was asked, with the name of the sender that the page's lines set up. */
  asked: { top: number; name: string };
  /** The server's clock, since the browser's may differ. */
  at: number;
  /** Others use this server, so their traffic must not pass for the visitor's. */
  isShared: boolean;
}

function isNews({ name, last_response_id, first_heard_at, last_heard_at }: Sender, { asked, at, isShared }: Opening) {
  if (!last_response_id || at - Date.parse(last_heard_at ?? "") > LATELY_MS) return false;
  return !isShared || name === asked.name || Date.parse(first_heard_at ?? "") >= at;
}

/** Follows the senders while the page is open, and keeps the first response that a newly connected one brings. */
export function useSenders(current: Opening) {
  const [opening] = useState(current);
  const [senders, setSenders] = useState(opening.senders);
  const [first, setFirst] = useState<{ sender: string; response: Answer<"response"> }>();
  const [problem, setProblem] = useState<string>();
  const isWaiting = !first;

  useEffect(() => {
    let timer: ReturnType<typeof setTimeout>;
    let isMounted = true;
    async function look() {
      const answer = await callApi<Answer<"senders">>("GET", "/senders", opening.asked);
      setSenders(answer.senders);
      setProblem(undefined);
      const sender = isWaiting && answer.senders.find((one) => isNews(one, opening));
      if (!sender) return;
      const route = `/responses/${encodeURIComponent(sender.last_response_id ?? "")}`;
      setFirst({ sender: sender.name, response: await callApi<Answer<"response">>("GET", route) });
    }
    async function follow() {
      if (!document.hidden) await look().catch((error) => setProblem(error.message));
      if (isMounted) timer = setTimeout(follow, ASK_EVERY_MS);
    }
    timer = setTimeout(follow);
    return () => {
      isMounted = false;
      clearTimeout(timer);
    };
  }, [opening, isWaiting]);

  return { senders, first, problem };
}
