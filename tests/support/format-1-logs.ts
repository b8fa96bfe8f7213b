// The synthetic logs from which version 0.1.0 made tests/fixtures/format-1-runs.db. They must stay as they are.
import { advised, counts, jsonLines, message, record, requestWith, transcriptLine } from "./logs";
import { playRuns } from "./runs";

export const PRIVATE_NAME = "client7f3a";

export const RESUMED = playRuns([
  { format: "json", consults: true },
  { how: "resume", sizes: [2, 3], sideCall: 1 },
]);

const withoutId = { ...message(""), id: undefined };
const at = (cwd, minutes) => transcriptLine(message(`cd${minutes}`), minutes, { sessionId: "moved", cwd });

/** By path. The tag team=given was given for the last one. */
export const FORMAT_1_LOGS = {
  [`${PRIVATE_NAME}/run-1.json`]: RESUMED.outputs[0],
  [`${PRIVATE_NAME}/run-2.jsonl`]: RESUMED.outputs[1],
  [`projects/-home-${PRIVATE_NAME}-shop/moved.jsonl`]: [
    at("/srv/shop/.claude/worktrees/otter", 1),
    at("/srv/shop/web", 2),
  ],
  [`${PRIVATE_NAME}/no-ids.jsonl`]: ["a", "b", "b"].map((conversation_id) => record(withoutId, 0, { conversation_id })),
  [`${PRIVATE_NAME}/request-id.jsonl`]: [0, 0.1].map((minutes) =>
    transcriptLine(withoutId, minutes, { sessionId: "asked", requestId: "req_1" }),
  ),
  [`${PRIVATE_NAME}/gateway.jsonl`]: [1, 2, 3].map((size) =>
    record(message("shared", counts(1000 * size)), size, { conversation_id: "relay" }),
  ),
  [`${PRIVATE_NAME}/tagged.jsonl`]: `${jsonLines([
    record(advised("t1"), 0, {
      conversation_id: "c",
      tags: { team: "search" },
      request: requestWith({ max_tokens: 2048 }),
    }),
    record(advised("t2", { stop: "max_tokens" }), 1, { conversation_id: "c" }),
    { [`${PRIVATE_NAME}_response`]: '{"id": "msg_cut' },
  ])}`,
};
