import { agentSdkReader } from "./agent-sdk";
import { apiResponseReader, loneUsageReader } from "./api-response";
import { appLogReader } from "./app-log";
import { claudeCodeReader } from "./claude-code";
import { ledgerRecordReader } from "./ledger-record";
import { managedAgentsReader } from "./managed-agents";
import type { ReaderFactory } from "./reader";
import { streamEventsReader } from "./stream-events";
import { openAiShapeReader } from "./unusable";

/** Each value goes to the first reader that knows it. The last one looks inside what no other knew. */
export const READERS: ReaderFactory[] = [
  claudeCodeReader,
  ledgerRecordReader,
  agentSdkReader,
  streamEventsReader,
  managedAgentsReader,
  openAiShapeReader,
  apiResponseReader,
  loneUsageReader,
  appLogReader,
];
