import { Rejection, readCount, readLabel } from "@/lib/ingest/parts/fields";
import { applyModifiers, readIteration } from "@/lib/ingest/parts/usage";
import { isObject, objectOf } from "@/lib/json";
import { LIMITS } from "@/lib/limits";
import type { LogRecord } from "@/lib/usage/record";
import type { ReaderFactory } from "./reader";

/** The threads of a Managed Agents session. Each stands as one response, and a consultation as one advisor call. */
export const managedAgentsReader: ReaderFactory = (context) => ({
  read(thread) {
    if (thread.type !== "session_thread") return false;
    const id = readLabel(thread.id, "id");
    if (!id) throw new Rejection("The thread has no id.");
    const agent = objectOf(thread.agent);
    const isAdvisor = agent.type === "advisor";
    const model = readLabel(isObject(agent.model) ? agent.model.id : agent.model, "The agent's model");
    const pass = isObject(thread.usage)
      ? readIteration(thread.usage, isAdvisor ? "advisor_message" : "message", model, LIMITS.summedTokens)
      : undefined;
    if (!pass && !isAdvisor) {
      context.skip();
      return true;
    }
    const tools = objectOf(objectOf(thread.usage).server_tool_use);
    if (pass) pass.searches = readCount(tools.web_search_requests, "web_search_requests");
    const record: LogRecord = {
      kind: "response",
      id,
      source: "managed_agents",
      time: context.time(thread.created_at, "created_at"),
      conversation: readLabel(thread.session_id, "session_id"),
      // Consultations count toward the thread that asked, so that they form a chain.
      thread: thread.parent_thread_id && !isAdvisor ? id : undefined,
      model: isAdvisor ? undefined : model,
      advisor_model: isAdvisor ? model : undefined,
      consultation: isAdvisor || undefined,
      usage: pass && { summed: true, iterations: [pass] },
    };
    applyModifiers(record, objectOf(agent.model));
    context.emit(record);
    return true;
  },
});
