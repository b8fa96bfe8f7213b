import * as z from "zod";
import { sumOf } from "@/lib/collections";
import { costName, count, counted, listed, sentences } from "@/lib/format";
import { onOrOff } from "@/lib/options";
import type { Entry } from "@/lib/query/entries";
import { loadEntries } from "@/lib/query/entries";
import type { Ledger } from "@/lib/query/ledger";
import { tally } from "@/lib/query/tally";
import type { DimensionValue } from "@/lib/usage/dimensions";
import { dimensionNamed, TEAM_TAG } from "@/lib/usage/dimensions";
import { canBeForgotten, Forgotten } from "@/lib/usage/forgotten";
import { usdOrNull } from "@/lib/usage/pricing/money";
import { canHaveRule } from "@/lib/usage/teams";
import { defineAction } from "./action";

const label = z
  .string("It is missing.")
  .transform((text) => /^\s*([^=]*?)\s*=\s*(.*?)\s*$/s.exec(text.normalize("NFC"))?.slice(1) ?? [])
  .refine(
    ([name = "", value]) => canBeForgotten(name) && value,
    "Name one value of user, team, project, branch, tag:KEY, conversation, score or workspace, as in user=NAME.",
  )
  .transform(([name = "", value = ""]) => ({ dimension: name === "team" ? TEAM_TAG : name, value }));

const MOST_NAMES = 1000;
const NAMES_SHOWN = 3;

/** Every stored name that holds some text in any case, with its dimension. */
async function namesHolding({ usage, settings }: Ledger, search: string): Promise<DimensionValue[]> {
  const found: DimensionValue[] = [];
  for (const name of [...(await usage.dimensions()).map((one) => one.name), "conversation"].filter(canBeForgotten))
    for (const value of await usage.values(name, { search, limit: MOST_NAMES })) found.push([name, value]);
  for (const { name } of await usage.scoreNames(MOST_NAMES)) found.push(["score", name]);
  for (const name of await settings.listWorkspaces()) found.push(["workspace", name]);
  for (const { user } of await settings.listTokens()) if (user) found.push(["user", user]);
  for (const { team, dimension, value } of await settings.listTeamRules())
    found.push([TEAM_TAG, team ?? ""], [dimension, value]);
  const holding = found.filter(([, value]) => value.toLowerCase().includes(search.toLowerCase()));
  return [...new Map(holding.map((pair) => [pair.join("="), pair])).values()];
}

const labelText = ([dimension, value]: DimensionValue) => `${dimension === TEAM_TAG ? "team" : dimension}=${value}`;
const someOf = (names: DimensionValue[]) =>
  listed([
    ...names.slice(0, NAMES_SHOWN).map(labelText),
    ...(names.length > NAMES_SHOWN ? [`${count(names.length - NAMES_SHOWN)} more`] : []),
  ]);

/** What becomes of the value's spend. */
async function spendNotes(ledger: Ledger, dimension: string, value: string): Promise<string[]> {
  if (!dimensionNamed(dimension)) return [];
  const entries = await loadEntries(ledger, { tz: "UTC", filter: [{ name: dimension, value }] }, { by: ["team"] });
  if (entries.length === 0) return [];
  const amount = (some: Entry[]) => costName(usdOrNull(tally(some).cost)).replace("Unknown", "an unknown amount");
  const teamless = canHaveRule(dimension) ? entries.filter(({ by }) => by.team === null) : [];
  return [
    `The name is removed from ${counted(
      sumOf(entries, ({ responses }) => responses),
      "response",
    )}, whose spend of ${amount(entries)} stays.`,
    ...(teamless.length > 0
      ? [
          `Of that, ${amount(teamless)} has no team. You can still assign it afterwards, by this name or on the Teams page.`,
        ]
      : []),
  ];
}

export const forget = defineAction({
  summary: "Remove one name from the store and from later imports. The spend stays. It cannot be undone.",
  options: z.object({
    label: label.describe("DIMENSION=VALUE, such as user=NAME, tag:customer=NAME or conversation=NAME."),
    dry_run: onOrOff.optional().describe("Only list what would change."),
    anyway: onOrOff.optional().describe("Forget it even if nothing has it yet, so that later imports drop it."),
  }),
  isHeavy: true,
  async run(ledger, { label: { dimension, value }, dry_run, anyway }) {
    const { usage } = ledger;
    const names = await namesHolding(ledger, value);
    const isIt = ([name, text]: DimensionValue) => name === dimension && text === value;
    const hasher = new Forgotten("", []);
    const alone = new Forgotten("", [{ dimension, marker: hasher.markerOf(value) }]);
    const others = names.filter((pair) => !isIt(pair) && alone.scrubbed(pair[1]) !== pair[1]);
    const wanted = { dimension, value, spared: others.flatMap(([name, text]) => (name === dimension ? text : [])) };
    const preview = await usage.previewForget(wanted);
    const ofSpend = await spendNotes(ledger, dimension, value);
    const matches = ofSpend.length > 0 || names.some(isIt) || preview.isInLogs || preview.isInSettings;
    const isUnfinished = (await usage.unfinishedJobs()).some(({ kind }) => kind === "forget");
    const wasForgotten = (await usage.forgotten()).has(dimension, value);
    const goesAhead = matches || Boolean(anyway) || (wasForgotten && isUnfinished);
    const changes = goesAhead ? [...ofSpend, ...preview.changes, "Later imports drop it."] : [];
    if (goesAhead && !dry_run) await usage.forget(wanted);

    const lookalikes = names.filter(([, text]) => text.toLowerCase() === value.toLowerCase());
    const nothing = wasForgotten
      ? "It has been forgotten already."
      : `Nothing has this value, so nothing was changed. ${lookalikes.length > 0 ? `Did you mean ${someOf(lookalikes)}?` : "Check its spelling."}`;
    const elsewhere = others.filter(([name]) => name !== dimension);
    const alsoIn = elsewhere.length > 0 && `The same text stays in ${someOf(elsewhere)}, which can be forgotten too.`;
    return {
      message: goesAhead
        ? sentences(dry_run ? "Nothing has changed yet." : "It is forgotten.", ...changes, alsoIn)
        : nothing,
      /** Empty where nothing has the value. */
      changes: goesAhead && alsoIn ? [...changes, alsoIn] : changes,
      was_logged: ofSpend.length > 0,
      also_in: [...new Set(others.map(([name]) => name))],
    };
  },
});
