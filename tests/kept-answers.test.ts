import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { KeptAnswers } from "@/lib/kept-answers";
import { advised, record, requestWith, times } from "./support/logs";
import { sandbox } from "./support/sandbox";
import { workload } from "./support/workloads";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

const pass = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);

/** Replays that end when the test says so. */
function setUp() {
  const kept = new KeptAnswers();
  const runs = [];
  const replay = () => new Promise((resolve, reject) => runs.push({ resolve, reject }));
  return {
    runs,
    exact: (revision, question = "a") => kept.exact(question, revision, replay),
    recent: (revision, question = "a") => kept.recent(question, revision, replay),
    end: async (answer) => runs.at(-1).resolve(answer),
  };
}

test("the same question at the same revision shares a run, and a failed run is not kept", async () => {
  const { runs, exact, end } = setUp();
  const both = Promise.all([exact("1"), exact("1")]);
  await end("first");
  expect([await both, await exact("1"), runs.length]).toEqual([["first", "first"], "first", 1]);
  const failing = exact("2");
  runs[1].reject(new Error("No"));
  await expect(failing).rejects.toThrow("No");
  const again = exact("2");
  await end("second");
  expect(await again).toBe("second");
});

test("a recent answer comes at once, while one refresh at a time runs, with a rest between", async () => {
  const { runs, recent, end } = setUp();
  for (const question of ["a", "b"]) {
    const first = Promise.all([recent("1", question), recent("2", question)]);
    await end(`old ${question}`);
    expect(await first).toEqual([`old ${question}`, `old ${question}`]);
  }
  expect([await recent("3"), runs.length]).toEqual(["old a", 2]);
  pass(31);
  expect([await recent("4"), await recent("5"), await recent("5", "b"), runs.length]).toEqual([
    "old a",
    "old a",
    "old b",
    3,
  ]);
  pass(20);
  await end("new a");
  pass(79);
  expect([await recent("6"), await recent("6", "b"), runs.length]).toEqual(["new a", "old b", 3]);
  pass(2);
  expect([await recent("7", "b"), runs.length]).toEqual(["old b", 4]);
});

test("an old answer is served only if the store has not changed", async () => {
  const { runs, recent, end } = setUp();
  recent("1");
  await end("old");
  pass(301);
  expect([await recent("1"), runs.length]).toEqual(["old", 1]);
  const waited = recent("2");
  await end("new");
  expect(await waited).toBe("new");
});

test("Overview keeps its recommendations through a live batch, but not through an upload, and all else is exact", async () => {
  const { api, url } = await sandbox().serve();
  const calls = (team, count = 60) =>
    times(count, (id) =>
      record(advised(`${team}${id}`, { output: 1024, stop: "max_tokens" }), id, {
        request: requestWith({ max_tokens: 1024 }),
        conversation_id: `${team}${id % 3}`,
        tags: { team },
      }),
    );
  const advisedOn = async (path) => {
    const page = await (await fetch(url + path)).text();
    return ["alpha", "beta", "gamma"].filter((team) =>
      new RegExp(`<(?:h2 class="|span class="[^"]*text-muted)[^"]*">${team}\\b`).test(page),
    );
  };
  await api("/imports?sender=app", { body: calls("alpha") });
  expect(await advisedOn("/")).toEqual(["alpha"]);
  await api("/imports?sender=app", { body: calls("beta") });
  expect(await advisedOn("/")).toEqual(["alpha"]);
  expect(await advisedOn("/plans")).toEqual(["alpha", "beta"]);
  await api("/imports", { body: calls("gamma", 200) });
  expect(await advisedOn("/")).toContain("gamma");
});

test("Overview's savings follow a discount at once", async () => {
  const { api, url } = await sandbox().serve();
  const headline = async () => Number(/You could save \$([\d.]+)/.exec(await (await fetch(url)).text())[1]);
  await api("/imports", { body: workload() });
  const before = await headline();
  await api("/discounts", { method: "PUT", json: { percent: 50 } });
  expect(await headline()).toBeCloseTo(before / 2, 1);
});
