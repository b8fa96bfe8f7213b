import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { measureAnomalies } from "@/bench/anomalies";

test("seeded companies get at most one false alarm in six weeks, and 95% of their faults are found on their day", () => {
  // The same companies as in the docs. A handful would hold too few faults to tell 95% from 97%.
  const measured = measureAnomalies(1001, 50);
  expect(measured.false_alarms_in_six_weeks).toBeLessThanOrEqual(1);
  expect(measured.share_found).toBeGreaterThanOrEqual(0.95);
  const docs = readFileSync("CONTRIBUTING.md", "utf8");
  expect(docs).toContain(`${measured.false_alarms_in_six_weeks} false alarms`);
  expect(docs).toContain(`${(100 * measured.share_found).toFixed(1)}%`);
}, 900_000);
