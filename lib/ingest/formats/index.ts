import { agentSdkReader } from "./agent-sdk";
import { aiSdkReader } from "./ai-sdk";
import { apiResponseReader, loneUsageReader } from "./api-response";
import { appLogReader } from "./app-log";
import { bedrockReader } from "./bedrock";
import { claudeTraceReader, harReader } from "./captures";
import { claudeCodeReader } from "./claude-code";
import { langChainReader } from "./langchain";
import { ledgerRecordReader } from "./ledger-record";
import { managedAgentsReader } from "./managed-agents";
import { otlpReader } from "./otlp";
import { piReader } from "./pi";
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
  piReader,
  openAiShapeReader,
  apiResponseReader,
  loneUsageReader,
  otlpReader,
  bedrockReader,
  claudeTraceReader,
  harReader,
  aiSdkReader,
  langChainReader,
  appLogReader,
];
