import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { sendNotices } from "@/lib/admin/webhook/notices";
import { DAY_MS } from "@/lib/calendar";
import { emptySummary } from "@/lib/ingest/summary";
import { asChatText, asMarkdown, pathTo } from "@/lib/message";
import { at, dayOf, traffic, weeks } from "./support/daily-traffic";
import { openTestLedger } from "./support/ledger";
import { jsonLines } from "./support/logs";
import { TODAY } from "./support/processes";
import { eventually, pretendItIs, sandbox } from "./support/sandbox";
import { storedText } from "./support/stored";

async function watched(answer = (_number) => ({})) {
  const box = sandbox();
  const hook = await box.mock((_, __, number) => answer(number));
  const path = join(box.folder, "watched.db");
  const ledger = await openTestLedger(path);
  await ledger.act("setWebhook", { url: hook.url });
  await ledger.act("scheduleDigest", { tz: "UTC" });
  let seen = 0;
  /** The messages that a newly started process sends at that time. */
  async function sentAt(now) {
    const restarted = await openTestLedger(path);
    await sendNotices(await restarted.ledger(), now);
    restarted.close();
    const bodies = hook.requests.slice(seen).map(({ body }) => JSON.parse(body));
    seen = hook.requests.length;
    for (const body of bodies) expect(Object.keys(body)).toEqual(["text"]);
    return bodies.map(({ text }) => text);
  }
  return { ledger, sentAt };
}

test("an anomaly is sent once, however long it lasts and though late logs move its first day", async () => {
  const { ledger, sentAt } = await watched();
  await ledger.add([...weeks(22), ...traffic(23, { isCached: false })]);
  expect(await sentAt(at(23, 3))).toEqual([
    expect.stringMatching(
      /^Broken cache, Oct 28: search read 0% .* usual 90%\..* \$3\.89\. (?:Most .* )?http:\S+\/cache\?from=/,
    ),
  ]);
  await ledger.add([22, 24, 25].flatMap((index) => traffic(index, { isCached: false })));
  expect(await sentAt(at(25, 3))).toEqual([]);
  await ledger.add([...traffic(28), ...traffic(29), ...traffic(30, { isCached: false })]);
  expect(await sentAt(at(30, 3))).toEqual([expect.stringContaining("Broken cache, Nov 4:")]);
});

test("old logs send nothing", async () => {
  const { ledger, sentAt } = await watched();
  await ledger.add(weeks(24, (index) => ({ isCached: index !== 21 })));
  expect((await ledger.ask("anomalies")).anomalies).toHaveLength(1);
  expect(await sentAt(at(23, 12))).toEqual([]);
  expect(await sentAt(at(70, 12))).toEqual([]);
});

test("a live sender's silence is sent once", async () => {
  const { ledger, sentAt } = await watched();
  pretendItIs(at(0));
  for (let index = 0; index < 15; index++) {
    vi.setSystemTime(at(index, 2));
    await (await ledger.usage.beginImport({ name: "nightly", via: "live" })).conclude(emptySummary(), "done");
  }
  vi.useRealTimers();
  expect(await sentAt(at(15, 2))).toEqual([]);
  expect(await sentAt(at(15, 4))).toEqual([
    expect.stringContaining("nightly has sent nothing since Oct 19, 2026, 02:00"),
  ]);
  expect(await sentAt(at(19, 4))).toEqual([]);
});

test("the digest is sent once a week on its day and in its zone, again after a failure, and late after an outage", async () => {
  const { ledger, sentAt } = await watched((number) => ({ status: number === 1 ? 503 : 200 }));
  await ledger.add(weeks(40, (index) => ({ responses: index < 16 ? 3 : 4 })));
  await ledger.act("scheduleDigest", { day: "Wednesday", tz: "Asia/Tokyo" });
  await ledger.act("setBudget", { name: "all", monthly_usd: "5000" });
  expect(await sentAt(at(22, 23.9))).toEqual([]);
  const [failed] = await sentAt(at(23, 0));
  expect(await sentAt(at(23, 1))).toEqual([expect.stringContaining("Oct 21 – Oct 27, 2026 (Asia/Tokyo)")]);
  expect(failed).toContain("Spend was $37.97, up $9.49 (33%) on Oct 14 – Oct 20, 2026: search made more requests");
  expect(failed).toMatch(/The advisor took 66%.*all: on track.*heading for.*Nothing unusual.*What to change first/s);
  await ledger.act("scheduleDigest", { day: "friday" });
  expect(await sentAt(at(25, 1))).toEqual([]);
  expect(await sentAt(at(34, 1))).toEqual([expect.stringContaining("Oct 30 – Nov 5")]);
  expect(() => ledger.act("scheduleDigest", { day: "someday" })).toThrow("one of monday");
});

test("a digest with nothing to go on claims nothing", async () => {
  const { markdown } = await (await openTestLedger()).ask("digest", { to: dayOf(6) });
  expect(markdown).toContain("Nothing was logged in these days.");
  expect(markdown).not.toMatch(/\$0|Nothing unusual/);
});

test("users' text stays text in chat and in Markdown", () => {
  const text = "<!channel> @here *a* _b_ `c` [d](https://e.example)\n# f team_a ann@corp.example";
  const link = `http://site${pathTo("/advice?outcome=failed", { filter: ["project=*a_)<"] })}`;
  expect(link).toBe("http://site/advice?outcome=failed&filter=project%3D%2Aa%5F%29%3C");
  expect(asChatText([{ text, link }]).replaceAll("\u200B", "^")).toBe(
    `&lt;!channel&gt; @^here ∗a∗ ＿b＿ ˋcˋ [d]^(https:^//e.example) # f team_a ann@corp.example ${link}`,
  );
  expect(asMarkdown([{ text }])).toBe(
    "\\<!channel\\> @here \\*a\\* \\_b\\_ \\`c\\` \\[d\\](https\\://e.example) \\# f team_a ann@corp.example",
  );
});

test("a server sends today's runaway by itself, with a link to its own page, and the commands agree", async () => {
  const box = sandbox({ now: TODAY });
  const hook = await box.mock(() => ({}));
  const now = TODAY - 120_000;
  const history = weeks(15, (index) => ({ conversations: 8, start: now - (14 - index) * DAY_MS }));
  await box.run(["import", box.write("history.jsonl", jsonLines(history))]);
  await box.run(["webhook", "set", hook.url]);
  const server = await box.serve();
  const loop = traffic(14, { name: "loop", conversations: 1, responses: 90, start: now });
  await box.run(["import", box.write("loop.jsonl", jsonLines(loop))]);
  const alert = () => hook.requests.map(({ body }) => JSON.parse(body).text).find((text) => text.startsWith("Runaway"));
  await eventually(alert).toContain("The excess is $19.66. The conversation is loop-14-0.");
  expect(alert()).toContain(`%). ${server.url}/conversation?id=loop-14-0`);
  expect((await box.run(["anomalies"])).stdout).toContain("The excess is $19.66.");
  const { stdout } = await box.run(["digest"]);
  expect(stdout).toMatch(/^# Advisor Ledger: /);
  expect(stdout).toContain(`(${server.url}/compare?from=`);
});

test.each(["team=search", "user=dana"])(
  "an anomaly that was sent is not sent again once %s is forgotten",
  async (label) => {
    const { ledger, sentAt } = await watched();
    const loop = traffic(21, { name: "dana/nightly", conversations: 1, responses: 90 });
    await ledger.add([...weeks(22), ...loop], { defaults: { user: "dana" } });
    expect(await sentAt(at(21, 5))).toEqual([expect.stringContaining("dana%2Fnightly")]);
    await ledger.act("forget", { label });
    expect(await sentAt(at(21, 6))).toEqual([]);
    if (label === "team=search") expect(await storedText(ledger)).not.toMatch(/[^_a-z]search[^e]/);
  },
);

test("the store's contents say when the webhook has stopped taking alerts", async () => {
  const { ledger, sentAt } = await watched((number) => ({ status: number === 1 ? 410 : 200 }));
  await ledger.add([...weeks(22), ...traffic(22, { isCached: false })]);
  const failing = async () => (await ledger.ask("contents")).alerts_failing;
  expect(await failing()).toBe(false);
  await sentAt(at(22, 3));
  expect(await failing()).toBe(true);
});
