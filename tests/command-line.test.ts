import { expect, test } from "vitest";
import { sandbox } from "./support/sandbox";

test("the help shows an option's form, its choices and its default, and names the dimensions", async () => {
  const help = (await sandbox({ spawns: true }).run(["conversations", "--help"])).stdout.replace(/\s+/g, " ");
  expect(help).toContain("--from <YYYY-MM-DD>");
  expect(help).toContain("One of: cost (the default), advisor_share, calls, flags.");
  expect(help).toMatch(/The dimensions are: team, project, .*, tag:KEY/);
});

test("a report says how to begin only while nothing has been imported", async () => {
  const box = sandbox({ spawns: true });
  expect((await box.run(["recommend"])).stderr).toContain("Nothing has been imported yet.");
  const response = { id: "msg_1", type: "message", model: "claude-opus-5", usage: { input_tokens: 1 } };
  await box.run(["import", box.write("log.json", JSON.stringify(response))]);
  expect((await box.run(["recommend", "--filter", "team=nobody"])).stderr).toBe("");
});

test("digest prints the week in the zone of the digest that is sent, unless it is given another", async () => {
  const box = sandbox({ spawns: true });
  await box.run(["webhook", "digest", "--tz", "Asia/Tokyo"]);
  expect((await box.run(["digest"])).stdout).toContain("(Asia/Tokyo)");
  expect((await box.run(["digest", "--tz", "Europe/Paris"])).stdout).toContain("(Europe/Paris)");
});
