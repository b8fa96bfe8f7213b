// The synthetic logs from which version 0.2.0 made tests/fixtures/format-2.db and clickhouse-1.*. They must stay as they are.
import { advised, counts, message, record, requestWith, times } from "./logs";
import { playRuns } from "./runs";
import { logsExport, requestEvent } from "./telemetry";

const RUNS = playRuns([
  { consults: true, sideCall: 2 },
  { how: "resume", sizes: [2, 3] },
]);

/** Each was one import, with the person of its name. Then u3 was given to the team "ads", and forgotten. */
export const FORMAT_2_LOGS = {
  u1: [...RUNS.transcripts.flat(), ...RUNS.outputs[1]],
  u2: times(6, (id) =>
    record(advised(id, { stop: id ? "end_turn" : "max_tokens" }), id * 600, {
      conversation_id: `c${id % 2}`,
      tags: { team: "search" },
      request: requestWith({ max_tokens: 2048 }),
    }),
  ),
  u3: [record(message("p")), message("undated"), record(message("own", counts(5000), { model: "house" }))],
  u4: [logsExport([requestEvent(advised("e"), 0.081)])],
};

/** What 0.2.0 answered for this is in tests/fixtures/format-2.json. */
export const BREAKDOWN = "role,model,day,conversation,team,user";
