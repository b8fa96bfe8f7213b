// Plays out `claude -p` runs, and writes what Claude Code would: outputs, transcripts and running totals.
import { advised, counts, message, transcriptLine } from "./logs";

const SIDE_MODEL = "claude-haiku-4-5";
const MICRODOLLARS = { "claude-sonnet-5": [2, 10], "claude-opus-5": [5, 25], [SIDE_MODEL]: [1, 5] };
const START = Date.UTC(2026, 10, 2, 10);

const passesOf = ({ model, usage }) =>
  (usage.iterations ?? [usage]).map((pass) => ({ ...pass, model: pass.model ?? model }));

export const costOf = (passes) =>
  passes.reduce(
    (sum, pass) =>
      sum + pass.input_tokens * MICRODOLLARS[pass.model][0] + pass.output_tokens * MICRODOLLARS[pass.model][1],
    0,
  );

function modelUsage(passes) {
  const totals = {};
  for (const { model, input_tokens, output_tokens } of passes) {
    totals[model] ??= { inputTokens: 0, outputTokens: 0 };
    totals[model].inputTokens += input_tokens;
    totals[model].outputTokens += output_tokens;
  }
  return totals;
}

/**
 * Each step is a run: `how` is "new", "resume" or "fork", `from` picks the earlier session, `format` is "json" or
 * "stream", and `sizes` has one entry for each response. `isOld` is a version whose totals begin at zero.
 */
export function playRuns(steps, { isOld = false } = {}) {
  const sessions = [];
  const outputs = [];
  const spent = { responses: [], sideCalls: [] };
  let minutes = 0;
  let serial = 0;

  function respond(size, consults) {
    const pass = counts(1000 * size + ++serial, 10 * size + serial);
    const usage = { ...pass, iterations: [{ type: "message", ...pass }] };
    const response = consults
      ? advised(`r${serial}`, { pass, prompt: counts(700 * size + serial) })
      : message(`r${serial}`, usage);
    spent.responses.push(...passesOf(response));
    return { response, minutes: ++minutes };
  }

  for (const {
    how = "new",
    from = 0,
    format = "stream",
    sizes = [1],
    consults = false,
    subagent = 0,
    sideCall = 0,
  } of steps) {
    const parent = how === "new" ? undefined : sessions[from % sessions.length];
    let session = how === "resume" && parent;
    if (!session) {
      // Names that do not sort in the order of their making.
      const id = `s${(sessions.length * 7 + 5) % 11}`;
      const lines = (parent?.lines ?? []).filter((line) => line.message).map((line) => ({ ...line, sessionId: id }));
      session = {
        id,
        lines,
        subagentLines: [],
        passes: [...(parent?.passes ?? [])],
        startTime: parent?.startTime ?? START + minutes * 60_000,
      };
      sessions.push(session);
    }
    const { id } = session;
    const aside = subagent ? [respond(subagent, consults)] : [];
    const main = sizes.map((size, index) => respond(size, consults && index !== 1));
    const side = sideCall ? [{ model: SIDE_MODEL, ...counts(100 * sideCall + serial, sideCall) }] : [];
    spent.sideCalls.push(...side);
    const own = [...aside, ...main].flatMap(({ response }) => passesOf(response)).concat(side);
    session.passes = isOld ? own : [...session.passes, ...own];
    session.subagentLines.push(
      ...aside.map((one) => transcriptLine(one.response, one.minutes, { sessionId: id, agentId: `a${serial}` })),
    );
    session.lines.push(...main.map((one) => transcriptLine(one.response, one.minutes, { sessionId: id })));
    if (!isOld)
      session.lines.push({
        type: "cost-state",
        sessionId: id,
        startTime: session.startTime,
        modelUsage: modelUsage(session.passes),
      });

    const sum = (field) => main.reduce((total, { response }) => total + response.usage[field], 0);
    const usage = counts(sum("input_tokens"), sum("output_tokens"), {
      iterations: main.at(-1).response.usage.iterations,
    });
    const result = {
      type: "result",
      session_id: id,
      uuid: `u${serial}`,
      result_index: 0,
      usage,
      modelUsage: modelUsage(session.passes),
    };
    const openings = main.map(({ response, minutes: at }) => ({
      type: "assistant",
      session_id: id,
      timestamp: START + at * 60_000,
      message: { ...response, stop_reason: null, usage: counts(response.usage.iterations[0].input_tokens, 1) },
    }));
    const init = { type: "system", subtype: "init", session_id: id, claude_code_version: isOld ? "2.1.99" : "2.1.358" };
    outputs.push(
      format === "json"
        ? [result]
        : [init, ...openings, { ...result, model_usage_since_last_result: isOld ? undefined : modelUsage(own) }],
    );
  }
  return {
    outputs,
    transcripts: sessions.map(({ lines, subagentLines }) => [...lines, ...subagentLines]),
    /** In micro-dollars. */
    cost: { responses: costOf(spent.responses), all: costOf([...spent.responses, ...spent.sideCalls]) },
  };
}
