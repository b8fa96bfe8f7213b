import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createProgram } from "@/cli/program";
import { DIMENSION_NAMES } from "@/lib/usage/dimensions";
import { ENDPOINTS } from "@/server/routes";
import { totalOf } from "./support/ledger";
import { advised, record as logged } from "./support/logs";
import { TODAY } from "./support/processes";
import { addSample } from "./support/sample";
import { sandbox } from "./support/sandbox";

const read = (path) => readFileSync(path, "utf8");
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => join("docs", name)),
];
const reference = read("docs/reference.md");

const leavesOf = (command, path = []) =>
  command.commands.length
    ? command.commands.flatMap((child) => leavesOf(child, [...path, child.name()]))
    : [{ name: path.join(" "), command }];
const COMMANDS = leavesOf(createProgram());
const missingFrom = (text, names) =>
  names.filter((name) => !new RegExp(`\`${name.replace(/[{}.]/g, "\\$&")}[\` ]`).test(text));

test("the reference has every command, route and dimension", () => {
  const names = [
    ...COMMANDS.map(({ name }) => name),
    ...ENDPOINTS.map(({ method, path }) => `${method} ${path}`),
    ...DIMENSION_NAMES,
  ];
  expect(names.length).toBeGreaterThan(80);
  expect(missingFrom(reference, names)).toEqual([]);
});

test("the reference has each option, in its command's row or among those that many share", () => {
  const lines = reference.split("\n");
  const shared = lines.filter((line) => line.startsWith("| `--") || line.startsWith("JSON")).join("\n");
  const missing = COMMANDS.flatMap(({ name, command }) => {
    const row = lines.find((line) => line.startsWith("|") && missingFrom(line.split("|")[1], [name]).length === 0);
    return missingFrom(
      row + shared,
      command.options.map((option) => option.long),
    ).map((option) => `${name} ${option}`);
  });
  expect(missing).toEqual([]);
});

test("the docs have every setting and every kind of recommendation", () => {
  const sourceOf = (...folders) =>
    folders
      .flatMap((folder) =>
        readdirSync(folder, { recursive: true })
          .filter((name) => name.endsWith(".ts"))
          .map((name) => read(join(folder, name))),
      )
      .join("\n");
  const settings = sourceOf("cli", "lib", "server", "sdk").match(/\b(?:ADVISOR_LEDGER|ANTHROPIC)_(?!ROOT|API_KEY)\w+/g);
  expect(missingFrom(read("docs/server.md"), settings)).toEqual([]);
  const kinds = sourceOf("lib/analysis/plans")
    .match(/kind: (?!RowKind).*/g)
    .join()
    .match(/(?<=")[a-z_]+(?=")/g);
  expect(missingFrom(read("docs/simulations.md"), kinds)).toEqual([]);
});

test("every link between the pages leads somewhere", () => {
  const links = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!http)([^)#]+)#?([^)]*)\)/g)].map(([, target, anchor]) => [
      join(dirname(page), target),
      anchor,
    ]),
  );
  const hasHeading = (path, anchor) =>
    read(path).toLowerCase().replaceAll("'", "").replaceAll(" ", "-").includes(`#-${anchor}\n`);
  expect(links.length).toBeGreaterThan(5);
  expect(links.filter(([path, anchor]) => !existsSync(path) || (anchor && !hasHeading(path, anchor)))).toEqual([]);
});

test("the documented record and commands work as written", async () => {
  const record = /```json\n(.*)\n```/.exec(read("docs/formats.md"))[1];
  expect((await totalOf(record)).cost_usd).toBe("0.003");
  const box = sandbox({ now: TODAY });
  await addSample(box);
  await box.run(["import", box.write("first.jsonl", [logged(advised("a"))])]);
  box.write("cost.csv", "usage_date_utc,model,cost_usd\n2026-11-02,Claude Opus 5,1.50\n");
  // The others run until they are stopped, or need another host.
  const commands = PAGES.flatMap((page) => read(page).match(/^advisor-ledger (?!.*(?:--watch|…|serve)).*/gm) ?? []);
  expect(commands.length).toBeGreaterThan(8);
  for (const command of commands) {
    const { status, stdout, stderr } = await box.run(command.split(" ").slice(1));
    expect([command, status]).toEqual([command, 0]);
    expect(stdout + stderr, command).toMatch(/\w/);
    expect(stdout + stderr, command).not.toMatch(/undefined|NaN|\[object/);
  }
});
