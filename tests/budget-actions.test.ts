import { describe, expect, test } from "vitest";
import { sendNotices } from "@/lib/admin/webhook/notices";
import { postsFor } from "@/lib/admin/webhook/services";
import { addDays, utcDay } from "@/lib/calendar";
import { ledgerWith } from "./support/ledger";
import { advised, counts, message, requestWith, times } from "./support/logs";
import { sandbox } from "./support/sandbox";

const YESTERDAY = addDays(utcDay(Date.now()), -1);
const at = (minute, hour = 14) => `${YESTERDAY}T${hour}:${String(minute).padStart(2, "0")}:00Z`;
/** Each costs $1. */
const plain = (conversation_id, minutes, tags = {}, hour = 14) =>
  minutes.map((minute) => ({
    timestamp: at(minute, hour),
    conversation_id,
    tags,
    response: message(`${conversation_id}${minute}`, counts(500_000)),
  }));

describe("the replay of a budget before it is saved", () => {
  const log = [
    ...plain("a", [1, 2, 5, 6], { customer: "acme" }),
    ...plain("b", [3, 7], { customer: "zed" }),
    ...plain("c", [8]),
  ];
  const preview = async (options, lines = log) =>
    (await ledgerWith(lines)).ask("budgetPreview", { name: "x", on_limit: "stop", ...options });

  test("it stops what comes after the limit, in the order of time", async () => {
    const { conversations, saving_usd, reach } = await preview({ daily_usd: "3" });
    expect(conversations.map((one) => [one.conversation, one.requests])).toEqual([
      ["a", 2],
      ["b", 1],
      ["c", 1],
    ]);
    expect([saving_usd, reach.unreachable_share]).toEqual(["4", 1]);
  });

  test.each(["tag:customer", "conversation"])("on each %s, it stops only those that reach it", async (each) => {
    expect((await preview({ monthly_usd: "3", each })).conversations).toMatchObject([
      { conversation: "a", saving_usd: "1" },
    ]);
  });

  test("it takes the advisor only from conversations that begin after the limit", async () => {
    const consulting = [
      ["early", 1],
      ["late", 2],
      ["early", 3],
      ["late", 4],
    ].map(([conversation_id, minute]) => ({
      ...{ timestamp: at(minute), conversation_id },
      ...{ request: requestWith(), response: advised(minute) },
    }));
    const { conversations } = await preview({ daily_usd: "0.05", on_limit: "no-advisor" }, consulting);
    expect(conversations).toMatchObject([{ conversation: "late", requests: 2, saving_usd: "0.15" }]);
  });

  test("it takes no advisor from a conversation without an id, or on another model than the budget's", async () => {
    const lines = [
      { timestamp: at(1), conversation_id: "first", response: advised(1) },
      { timestamp: at(2), request: { ...requestWith(), messages: [] }, response: advised(2) },
      { timestamp: at(3), conversation_id: "other", response: advised(3, { model: "claude-haiku-4-5" }) },
      { timestamp: at(4), conversation_id: "same", response: advised(4) },
    ];
    const options = { daily_usd: "0.001", on_limit: "no-advisor", filter: `model=${lines[0].response.model}` };
    expect((await preview(options, lines)).conversations).toMatchObject([{ conversation: "same" }]);
  });

  test("it tells a limit that is never reached from no traffic, and saves nothing", async () => {
    const ledger = await ledgerWith(log);
    const verdictOf = async (options) =>
      (await ledger.ask("budgetPreview", { name: "x", daily_usd: "50", ...options })).verdict;
    expect(await verdictOf({})).toContain("stopped no conversation");
    expect(await verdictOf({ filter: "team=none-such" })).toContain("nothing to replay");
    expect((await ledger.ask("budgets")).budgets).toEqual([]);
  });
});

test.each([
  [{ on_limit: "stop", max_truncation_percent: 5 }, "monthly or a daily limit"],
  [{ on_limit: "stop", daily_usd: 5, filter: "project=shop" }, "No sender knows a request's project"],
  [{ on_limit: "no-advisor", daily_usd: 5, each: "conversation" }, "would never apply"],
  [{ daily_usd: 5, each: "day" }, "Use team, user"],
])("a budget that could not hold is refused: %o", async (options, reason) => {
  await expect((await ledgerWith()).act("setBudget", { name: "x", ...options })).rejects.toThrow(reason);
});

describe("alerts", () => {
  const now = Date.parse(at(0, 20));
  const log = [
    ...plain("flood", times(8, Number), { team: "search", customer: "acme" }),
    ...plain("calm", [1, 2], { team: "search", customer: "zed" }, 10),
    ...plain("other", [1, 2], { team: "ads" }),
  ];

  async function sentTo(setUp) {
    const [ledger, hook] = [
      await ledgerWith(log),
      await sandbox().mock(({ url }) => ({ status: url.pathname === "/down" ? 500 : 200 })),
    ];
    await ledger.act("scheduleDigest", { tz: "UTC" });
    await setUp(ledger, hook.url);
    for (const _ of [1, 2]) await sendNotices(await ledger.ledger(), now);
    return Object.fromEntries(
      hook.requests.map(({ url, body }, index) => [
        `${url.pathname}${hook.requests.findIndex((one) => one.url.pathname === url.pathname) < index ? " again" : ""}`,
        JSON.parse(body).text,
      ]),
    );
  }

  test("go to the budget's webhook, or else the team's, or else the main one, and one that is down holds up no other", async () => {
    const sent = await sentTo(async (ledger, url) => {
      for (const [name, filter] of [
        ["A", "team=search"],
        ["B", "team=search"],
        ["C", "team=ads"],
        ["D", "none"],
      ])
        await ledger.act("setBudget", { name, daily_usd: 1, filter });
      await ledger.act("setWebhook", { url: `${url}/down`, budget: "A" });
      await ledger.act("setWebhook", { url: `${url}/search`, team: "search" });
      await ledger.act("setWebhook", { url: `${url}/ads`, team: "ads" });
      await ledger.act("setWebhook", { url: `${url}/main` });
    });
    const budgets = Object.entries(sent).map(([path, text]) => `${path} ${/Budget "(.)"/.exec(text)[1]}`);
    expect(budgets.sort()).toEqual(["/ads C", "/down A", "/main D", "/search B"]);
    expect(sent["/search"]).toContain(
      "the conversation flood (80%), the customer acme (80%) and the hour from 14:00 UTC (80%)",
    );
    expect(sent["/search"]).toContain(`/?from=${YESTERDAY}&to=${YESTERDAY}&tz=UTC&filter=team%3Dsearch`);
  });

  test("of a budget on each customer name those at the limit, and say what cannot be stopped", async () => {
    const sent = await sentTo(async (ledger, url) => {
      await ledger.act("setBudget", { name: "Each", daily_usd: 5, each: "tag:customer", on_limit: "stop" });
      await ledger.act("setWebhook", { url: `${url}/main` });
    });
    expect(sent).toEqual({
      "/main": expect.stringMatching(/for customer: acme\. \$8.00 of \$5.00.*100% of its spend.*cannot be stopped/),
    });
  });

  const lines = times(30, (index) => ({ text: `@everyone *${index}* ${"x".repeat(100)}`, link: "http://ledger/a" }));

  test.each(["", "/slack"])("fit Discord's form and length, at its address with '%s'", (ending) => {
    const { target, bodies } = postsFor(`https://chat.example/api/webhooks/1/secret${ending}?thread_id=2`, lines);
    expect(target.href).toBe("https://chat.example/api/webhooks/1/secret?thread_id=2");
    for (const body of bodies)
      expect([body.content.length <= 2000, body.allowed_mentions]).toEqual([true, { parse: [] }]);
    expect(bodies.flatMap(({ content }) => content.split("\n"))).toHaveLength(30);
  });

  test("reach Teams as an Adaptive Card, whose text is never markup", () => {
    const [{ type, attachments }] = postsFor(
      "https://chat.example/workflows/1/triggers/manual/paths/invoke?sig=s",
      lines,
    ).bodies;
    expect([type, attachments[0].contentType]).toEqual(["message", "application/vnd.microsoft.card.adaptive"]);
    expect(attachments[0].content.body[0].inlines).toMatchObject([
      { type: "TextRun", text: expect.stringContaining("*0*") },
      { selectAction: { url: "http://ledger/a" } },
    ]);
  });
});
