import { expect, test } from "vitest";
import { openStoresAt } from "@/db/open";
import { openTestLedger, testLedgerOn } from "./support/ledger";
import { advised, counts, message, record, transcriptLine } from "./support/logs";
import { addSample } from "./support/sample";
import { sandbox } from "./support/sandbox";
import { addScores, arm, logsOf, outcomes, scoredLedger } from "./support/scores";

const ADVISED = { tool: {} };
const PAIRED = { paired: true };
const successOf = async (arms, options = {}) => (await scoredLedger(...arms)).ask("success", options);
const near = (value) => expect.closeTo(value, 5);

test("the verdict says what the advisor adds, and what each extra success costs", async () => {
  const result = await successOf([arm("alone", outcomes(50, 100)), arm("advised", outcomes(70, 100), ADVISED)]);
  expect(result.verdict).toBe("The advisor adds 20 points (6 to 33) for $0.08 a task: $0.39 for each extra success.");
  expect(result.arms).toMatchObject([
    { arm: "sonnet-5 alone", success_low: near(0.403832), cost_usd: "0.3", cost_per_success_usd: "0.006" },
    { arm: "sonnet-5 → opus-5", cost_per_task_usd: "0.081", consult_rate: 1, truncation_rate: 0, turns_per_task: 1 },
  ]);
  expect(result.comparisons).toMatchObject([{ verdict: "better", cost_per_extra_success_usd: "0.39" }]);
  expect(result.cautions).toEqual([expect.stringContaining("not known to have run the same tasks")]);
  expect(result.missing_baselines).toMatchObject([{ baseline: "opus-5 (low) alone", kind: "advisor_alone" }]);
  expect(JSON.parse(result.missing_baselines[0].request)).toEqual({
    model: "claude-opus-5",
    output_config: { effort: "low" },
  });
});

test.each([
  [70, 50, 100, /^The advisor loses 20 points \(6 to 33\), and costs \$0\.08 more a task/],
  [10, 13, 20, /^Cannot tell yet whether the advisor helps: about 150 more tasks an arm .* of 15 points/],
  [0, 2, 2, /^Cannot tell yet.* of 30 points/],
  [700, 700, 720, /^The advisor makes no difference to success, to within 5 points/],
])("%i against %i of %i", async (alone, withAdvisor, tasks, verdict) => {
  const arms = [arm("alone", outcomes(alone, tasks)), arm("advised", outcomes(withAdvisor, tasks), ADVISED)];
  expect((await successOf(arms)).verdict).toMatch(verdict);
});

test("a cheaper single model that the pair does not beat is named, and pushes it off the frontier", async () => {
  const result = await successOf([
    arm("alone", outcomes(50, 100)),
    arm("advised", outcomes(75, 100), ADVISED),
    arm("big", outcomes(76, 100), { model: "claude-opus-5", effort: "low" }),
  ]);
  expect(result.verdict).toMatch(/adds 25 .* But opus-5 \(low\) alone costs \$0\.07 less a task, and the pair is not/);
  expect(result.arms.map((one) => one.on_frontier)).toEqual([true, true, false]);
  expect(result.missing_baselines).toEqual([]);
});

test("teams with experiments of their own are not compared, unless an arm would be left alone", async () => {
  const easy = { tags: { team: "easy" }, model: "claude-haiku-4-5" };
  const arms = [arm("a", [1, 0]), arm("b", [1, 0], ADVISED), arm("c", [1, 1], easy)];
  expect((await successOf(arms)).comparisons).toHaveLength(3);
  const apart = await successOf([...arms, arm("d", [1, 1], { ...easy, ...ADVISED })]);
  expect([apart.comparisons.length, apart.findings.length]).toEqual([2, 2]);
  expect(apart.arms.map((one) => one.on_frontier)).toEqual([true, false, true, false]);
});

test("arms can be the teams that rules assign", async () => {
  const ledger = await scoredLedger(arm("a", [1, 0]), arm("b", [1, 1], { tags: { team: "logged" } }));
  await ledger.act("assignTeam", { team: "assigned", filter: "tag:arm=a" });
  const { arms, teams } = await ledger.ask("success", { by: "team" });
  expect([arms.map((one) => one.arm), teams.map((one) => one.team)]).toEqual([
    ["assigned", "logged"],
    ["assigned", "logged"],
  ]);
});

test("a difference that would pass alone does not survive many comparisons", async () => {
  const two = [arm("a", outcomes(50, 100)), arm("b", outcomes(65, 100), ADVISED)];
  const verdicts = async (arms) => (await successOf(arms, { by: "tag:arm" })).comparisons.map((one) => one.verdict);
  expect(await verdicts(two)).toEqual(["better"]);
  expect(new Set(await verdicts([...two, arm("c", outcomes(57, 100))]))).toEqual(new Set(["cannot_tell"]));
});

test("no arm follows from whether a conversation consulted", async () => {
  const hardOnesConsult = { consults: (task) => task >= 5 };
  const offered = [arm("a", outcomes(5, 10), { ...ADVISED, ...hardOnesConsult })];
  const unlogged = [arm("a", outcomes(5, 10), { logsRequest: false, ...hardOnesConsult })];
  for (const by of [undefined, "advisor_model", "model", "role"])
    for (const arms of [offered, unlogged])
      expect((await successOf(arms, { by })).arms).toMatchObject([{ conversations: 10, consult_rate: 0.5 }]);
  const result = await successOf(unlogged);
  expect([result.arms[0].arm, result.cautions[0]]).toEqual([
    "sonnet-5, advisor not logged",
    expect.stringContaining("--tag arm="),
  ]);

  const ledger = await openTestLedger();
  const inSession = (response, sessionId) => transcriptLine(response, 0, { sessionId, advisorModel: "opus" });
  await ledger.add([inSession(message(1), "s1"), inSession(message(2), "s2"), inSession(advised(3), "s2")]);
  await addScores(ledger, "conversation_id,passed\ns1,true\ns2,false");
  expect((await ledger.ask("success")).arms).toMatchObject([{ arm: "sonnet-5 → an advisor", conversations: 2 }]);
});

test("a conversation counts whole, in the arm with most of its cost, whatever part the period selects", async () => {
  const ledger = await openTestLedger();
  const turn = (id, tokens, minutes, name) =>
    record(message(id, counts(tokens)), minutes, { conversation_id: "c", tags: { arm: name } });
  await ledger.add([turn(1, 1000, 0, "a"), turn(2, 1000, 1, "a"), turn(3, 3000, 2000, "b")]);
  await addScores(ledger, "conversation_id,score\nc,0.4\nelsewhere,1");
  expect(await ledger.ask("success", { by: "tag:arm", to: "2026-11-02" })).toMatchObject({
    unmatched_scores: 1,
    arms: [{ arm: "b", cost_usd: "0.01", cost_per_success_usd: "0.025", success_low: 0, success_high: 1 }],
  });
  expect((await ledger.ask("success", { from: "2027-01-01" })).arms).toEqual([]);
  await expect(ledger.ask("success", { name: "sucess" })).rejects.toThrow('Use one of "success"');
});

test("shared tasks are compared in pairs, which tells what the totals cannot", async () => {
  const arms = (more) => [arm("a", outcomes(20, 40), more), arm("b", outcomes(27, 40), { ...ADVISED, ...more })];
  expect((await successOf(arms())).comparisons).toMatchObject([{ verdict: "cannot_tell", paired_tasks: null }]);
  for (const order of [arms(PAIRED), arms(PAIRED).reverse()])
    expect(await successOf(order)).toMatchObject({
      comparisons: [{ verdict: "better", paired_tasks: 40, p_value: near(2 / 128), extra_cost_per_task_usd: "0.078" }],
      cautions: [],
    });
});

// The expected figures are SciPy's.
test("grades get Student's interval, and Welch's test or the paired one", async () => {
  const grades = [
    [0.5, 0.65, 0.7, 0.4, 0.8, 0.3],
    [0.9, 0.8, 0.85, 0.6, 0.95, 0.7],
  ];
  const arms = (more) => [arm("a", grades[0], more), arm("b", grades[1], { ...ADVISED, ...more })];
  const apart = await successOf(arms());
  expect(apart.arms[1]).toMatchObject({ success_low: near(0.66317), success_high: near(0.93683) });
  expect(apart.comparisons).toMatchObject([{ test: "welch", p_value: near(0.031067), difference_low: near(0.027605) }]);
  expect((await successOf(arms(PAIRED))).comparisons).toMatchObject([
    { test: "paired_t", p_value: near(0.005026), difference_low: near(0.111365) },
  ]);
});

test("an unknown cost is never a low one", async () => {
  const result = await successOf([
    arm("a", outcomes(10, 50)),
    arm("b", outcomes(40, 50), { model: "claude-unheard-of-9" }),
  ]);
  expect(result.arms[1]).toMatchObject({ cost_usd: null, cost_per_success_usd: null, on_frontier: false });
  expect(result.verdict).toMatch(/adds 60 points .* has a cost that is not all known/);
});

test("unscored conversations are counted beside their arm, and too many arms are refused", async () => {
  const ledger = await scoredLedger(arm("a", outcomes(1, 101)));
  await ledger.add(logsOf(arm("b", outcomes(0, 3)), arm("c", [0], ADVISED)));
  expect((await ledger.ask("success")).arms).toMatchObject([{ conversations: 101, unscored: 3 }]);
  await expect(ledger.ask("success", { by: "conversation" })).rejects.toThrow("more than 100 arms");
});

test.each([
  [{ tool: { max_tokens: 1024 } }, 60, "Cap none → 1,024", "fell"],
  [{ ...ADVISED, effort: "low" }, 297, "Effort none → low", "held"],
  [{ ...ADVISED, model: "claude-haiku-4-5" }, 282, "Executor sonnet-5 → haiku-4-5", "cannot_tell"],
])("a change of setup says whether success held (%#)", async (settings, passes, change, result) => {
  const before = arm("before", outcomes(result === "held" ? 297 : 288, 300), ADVISED);
  const ledger = await scoredLedger(before, arm("after", outcomes(passes, 300), { ...settings, minutes: 3000 }));
  expect((await ledger.ask("changes")).success).toMatchObject([{ day: "2026-11-04", change, result }]);
  expect((await ledger.ask("changes", { from: "2026-11-05" })).success).toEqual([]);
});

test("arms that began together are no change", async () => {
  const ledger = await scoredLedger(arm("a", outcomes(5, 50)), arm("b", outcomes(45, 50), { ...ADVISED, minutes: 2 }));
  expect((await ledger.ask("changes")).success).toEqual([]);
});

test.each([
  [undefined, "unscored"],
  [20, "worse"],
  [46, "cannot_tell"],
  [60, "better"],
])("a plan sets a cap's scores beside it: %s of 60 is %s", async (passes, quality) => {
  const capped = (more) => ({ tool: { max_tokens: 2048 }, minutes: -50_000, ...more });
  const ledger = await scoredLedger(
    arm("today", outcomes(48, 60), { ...ADVISED, output: 9000 }),
    passes ? arm("tried", outcomes(passes, 60), capped()) : [],
    // Neither says anything of the cap in this workload.
    arm("other-team", outcomes(0, 60), capped({ tags: { team: "other" } })),
    arm("other-effort", outcomes(0, 70), capped({ effort: "low" })),
  );
  const { recommendations, ruled_out } = await ledger.ask("recommendations");
  const caps = (steps) => steps.filter(({ kind }) => kind === "set_cap");
  expect(caps(recommendations)).toMatchObject(
    quality === "worse" ? [] : [{ quality, confidence: quality === "better" ? "medium" : "low" }],
  );
  expect(caps(ruled_out)).toMatchObject(
    quality === "worse" ? [{ quality_evidence: expect.stringMatching(/^It scored 47 points .* worse/) }] : [],
  );
});

test("in the sample the advisor pays for one team, and not for another", async () => {
  const ledger = testLedgerOn(await openStoresAt(await addSample(sandbox())));
  const verdictFor = async (team) => (await ledger.ask("success", { filter: `tag:team=${team}` })).verdict;
  expect(await verdictFor("migrations")).toMatch(/^The advisor adds \d+ points .* for each extra success\.$/);
  expect(await verdictFor("triage")).toMatch(/^The advisor makes no difference to success/);
  expect((await ledger.ask("recommendations")).ruled_out).toMatchObject([
    { kind: "cheaper_executor", quality_evidence: expect.stringMatching(/worse .* at medium effort\.$/) },
    { kind: "advisor_alone", workload: "migrations: sonnet-5-5 → opus-5-5" },
  ]);
  const { success } = await ledger.ask("changes");
  expect(success).toContainEqual(
    expect.objectContaining({ team: "research", change: "Cap none → 4,096, at max effort" }),
  );
});
