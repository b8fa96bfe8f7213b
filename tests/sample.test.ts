import { expect, test } from "vitest";
import { DAY_MS } from "@/lib/calendar";
import { TODAY } from "./support/processes";
import { addSample } from "./support/sample";
import { sandbox } from "./support/sandbox";

test("a sample from an earlier day is replaced by one that ends yesterday", async () => {
  const box = sandbox({ now: TODAY + 70 * DAY_MS });
  await addSample(box);
  const days = (await box.json("report", "--data", "sample", "--by", "day")).rows.map(({ day }) => day).sort();
  expect([days[0], days.at(-1)]).toEqual(["2027-01-11", "2027-03-11"]);
});
