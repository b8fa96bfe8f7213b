// Removes a forgotten value from everything but the copies: file reads, scores, imports and settings. The value is
// recognised by its salted hash, and often replaced by a marker made from that hash.

import { isSameData } from "@/lib/collections";
import { counted, sentences } from "@/lib/format";
import type { LimitEvent } from "@/lib/headroom";
import { maskedBookmark } from "@/lib/ingest/private-names";
import { withoutTeams } from "@/lib/query/closed-month";
import type { AuditEntry, SettingsStore, Subscription } from "@/lib/query/settings-store";
import { forgottenUnder, TEAM_TAG } from "@/lib/usage/dimensions";
import type { Forgotten } from "@/lib/usage/forgotten";
import type { ImportDefaults, LogRecord } from "@/lib/usage/record";
import { recordIn } from "@/lib/usage/record-body";
import type { Score } from "@/lib/usage/score";
import type { TeamRule } from "@/lib/usage/teams";
import { WORKSPACE } from "@/lib/usage/teams";
import { maskedImport } from "./imports";
import type { FileRead, ReadFilter, ScoreFilter } from "./store";
import type { Write } from "./write";

export const maskedRead = (read: FileRead, forgotten: Forgotten): FileRead => ({
  ...read,
  name: forgotten.scrubbed(read.name),
  defaults: forgotten.masked(read.defaults),
  bookmark: read.bookmark && maskedBookmark(read.bookmark, forgotten),
});

export const maskedScore = <One extends Score>(score: One, forgotten: Forgotten): One => ({
  ...score,
  conversation: forgotten.aliased("conversation", score.conversation),
  name: forgotten.aliased("score", score.name),
});

export async function forgetInReads({ reader, changes, forgotten }: Write, filter: ReadFilter) {
  const reads = await reader.findReads(filter);
  changes.reads = reads.map((read) => maskedRead(read, forgotten)).filter((read, at) => !isSameData(read, reads[at]));
  return reads;
}

export async function forgetInScores({ reader, changes, forgotten }: Write, filter: ScoreFilter) {
  const scores = await reader.findScores(filter);
  changes.droppedScores = scores.filter((score) => !isSameData(score, maskedScore(score, forgotten)));
  changes.scores = changes.droppedScores.map((score) => maskedScore(score, forgotten));
  return scores;
}

export async function forgetInImports({ reader, changes, forgotten }: Write) {
  const rows = await reader.findImports({});
  changes.imports = rows.map((row) => maskedImport(row, forgotten)).filter((row, at) => !isSameData(row, rows[at]));
}

/** Rewrites a team rule about a forgotten value to match the value's marker, so that no month's statement changes. */
export function maskedRule(rule: TeamRule, forgotten: Forgotten): TeamRule {
  const team = rule.team && forgotten.has(TEAM_TAG, rule.team) ? null : rule.team;
  if (!forgotten.has(rule.dimension, rule.value)) return { ...rule, team };
  if (rule.dimension === WORKSPACE) return { ...rule, team, value: forgotten.aliased(WORKSPACE, rule.value) };
  return { ...rule, team, dimension: forgottenUnder(rule.dimension), value: forgotten.markerOf(rule.value) };
}

export async function addMarkerRules(settings: SettingsStore, forgotten: Forgotten) {
  const named = (await settings.listTeamRules()).filter(({ dimension, value }) => forgotten.has(dimension, value));
  // Without a rule of its own, what a forgotten team logged would fall to its people's teams.
  const ofTeams = forgotten
    .markersOf(TEAM_TAG)
    .map((value) => ({ dimension: forgottenUnder(TEAM_TAG), value, team: null, from: null }));
  const rules = [...named.map((rule) => maskedRule(rule, forgotten)), ...ofTeams];
  if (rules.length > 0) await settings.saveTeamRules(rules);
}

/**
 * Scrubs forgotten values from a webhook message's key, which names what the message was about. New and stored keys
 * both go through here, so they still match and nothing is sent twice.
 */
export const maskedKey = (key: string, forgotten: Forgotten) =>
  key.replace(/"(?:[^"\\]|\\.)*"/g, (quoted) => JSON.stringify(forgotten.scrubbed(JSON.parse(quoted))));

interface SettingChange {
  /** Describes the change in the preview of `forget`. Absent where nobody would notice the change. */
  text?: string;
  /** The setting has the very value, and not only a name that holds it. */
  isExact: boolean;
  apply(): Promise<unknown>;
}

/** Scrubs the forgotten value from names that must stay unique. A scrubbed name that is taken gets a number. */
function renamer(named: { name: string }[], forgotten: Forgotten) {
  const taken = new Set(named.map(({ name }) => name));
  return (name: string) => {
    const scrubbed = forgotten.scrubbed(name);
    if (scrubbed === name) return name;
    let free = scrubbed;
    for (let number = 2; taken.has(free); number++) free = `${scrubbed} ${number}`;
    taken.add(free);
    return free;
  };
}

async function* inRules(settings: SettingsStore, forgotten: Forgotten): AsyncGenerator<SettingChange> {
  const rules = (await settings.listTeamRules()).filter((rule) => !isSameData(rule, maskedRule(rule, forgotten)));
  if (rules.length === 0) return;
  yield {
    text: `The name is removed from ${counted(rules.length, "team rule")}.`,
    isExact: true,
    async apply() {
      await settings.saveTeamRules(rules.map((rule) => maskedRule(rule, forgotten)));
      // A team that was merged into a forgotten one stands by itself again.
      for (const rule of rules)
        if (forgotten.has(rule.dimension, rule.value) || rule.dimension === TEAM_TAG)
          await settings.removeTeamRule(rule);
    },
  };
}

const partsOf = (text: string) => text.split(/=(.*)/s) as [dimension: string, value: string];
const dimensionsOf = (filter: string[]) => new Set(filter.map((text) => partsOf(text)[0])).size;

const maskedFilter = (filter: string[], forgotten: Forgotten) =>
  filter.map(partsOf).flatMap(([dimension, value]) => {
    if (dimension === "conversation") return `${dimension}=${forgotten.aliased(dimension, value)}`;
    return forgotten.has(dimension === "team" ? TEAM_TAG : dimension, value) ? [] : `${dimension}=${value}`;
  });

/** A person's sending tokens go on working, so that no sender loses data. Another person's token keeps its name. */
async function* inTokens(
  settings: SettingsStore,
  forgotten: Forgotten,
  respelt: (text: string) => string,
): AsyncGenerator<SettingChange> {
  const tokens = await settings.listTokens();
  const rename = renamer(tokens, forgotten);
  for (const token of tokens) {
    const isExact = token.user !== null && forgotten.has("user", respelt(token.user));
    const name = isExact || token.user === null ? rename(token.name) : token.name;
    const filter = token.filter.filter((one) => maskedFilter([respelt(one)], forgotten).length > 0);
    // Without its only filter on a dimension, a token would see everyone.
    if (dimensionsOf(filter) < dimensionsOf(token.filter)) {
      const text = `The token "${name}" could see nothing else, and is revoked.`;
      yield { text, isExact: true, apply: () => settings.removeToken(token.name, false) };
      continue;
    }
    if (!isExact && name === token.name && filter.length === token.filter.length) continue;
    const which = name === token.name ? `The token "${name}"` : `A token that is now named "${name}"`;
    yield {
      text: `${which} ${isExact ? "was made for it" : "had it in its name or its limit"}, and works until you revoke it.`,
      isExact,
      apply: () => settings.changeToken(token.hash, { name, filter, user: isExact ? null : token.user }),
    };
  }
}

async function* inBudgets(settings: SettingsStore, forgotten: Forgotten): AsyncGenerator<SettingChange> {
  const budgets = await settings.listBudgets();
  const rename = renamer(budgets, forgotten);
  for (const budget of budgets) {
    const filter = maskedFilter(budget.filter, forgotten);
    const [name, isExact] = [rename(budget.name), !isSameData(filter, budget.filter)];
    // Without its only filter on a dimension, a budget would cover everyone.
    if (dimensionsOf(filter) < dimensionsOf(budget.filter)) {
      yield {
        text: `The budget "${name}" covers nothing else, and is removed.`,
        isExact,
        apply: () => settings.removeBudget(budget.name),
      };
    } else if (isExact || name !== budget.name) {
      const text = sentences(
        name !== budget.name && `A budget is renamed "${name}".`,
        filter.length < budget.filter.length && `The budget "${name}" no longer counts its spend, and keeps its limit.`,
      );
      yield { text, isExact, apply: () => settings.saveBudget({ ...budget, name, filter }, budget.name) };
    }
  }
}

const namesForgotten = ({ conversation, value }: Pick<LimitEvent, "conversation" | "value">, forgotten: Forgotten) =>
  [conversation, value].some((name) => name && forgotten.scrubbed(name) !== name);

export const maskedEvent = (event: LimitEvent, forgotten: Forgotten): LimitEvent =>
  namesForgotten(event, forgotten) ? { ...event, conversation: null, value: null } : event;

async function* inLimits(settings: SettingsStore, forgotten: Forgotten): AsyncGenerator<SettingChange> {
  const ids = (await settings.listNamingEvents()).flatMap((event) =>
    namesForgotten(event, forgotten) ? event.id : [],
  );
  if (ids.length > 0)
    yield {
      text: "The name is removed from the list of what limits stopped.",
      isExact: true,
      apply: () => settings.unnameLimitEvents(ids),
    };
  for (const webhook of await settings.listOwnWebhooks())
    if (webhook.owner === "team" && forgotten.has(TEAM_TAG, webhook.name))
      yield {
        text: "The team's webhook is removed.",
        isExact: true,
        apply: () => settings.saveWebhook(undefined, webhook),
      };
}

async function* inStatements(settings: SettingsStore, forgotten: Forgotten): AsyncGenerator<SettingChange> {
  for (const closed of await settings.listClosedMonths()) {
    const masked = withoutTeams(closed, (team) => forgotten.has(TEAM_TAG, team));
    if (!isSameData(masked, closed))
      yield {
        text: `The closed statement of ${closed.month} keeps the team's amounts, without its name.`,
        isExact: true,
        apply: () => settings.saveClosedMonth(masked),
      };
  }
  const marks = await settings.listSubscriptions();
  const rules = await settings.listTeamRules();
  // A forgotten team's rules will name no team, so its subscription mark passes to the people and projects in them.
  const membersOf = ({ dimension, value }: Subscription) =>
    dimension === "team" && forgotten.has(TEAM_TAG, value)
      ? rules.filter((rule) => rule.team === value && rule.dimension !== WORKSPACE)
      : [];
  const masked = marks.flatMap((mark) => [mark, ...membersOf(mark)]).map((mark) => maskedMark(mark, forgotten));
  if (!isSameData(marks, masked)) yield { isExact: true, apply: () => settings.saveSubscriptions(masked) };
}

/** Rewrites a subscription mark on a forgotten value to match the value's marker, as `maskedRule` does for a rule. */
export function maskedMark({ dimension, value }: Subscription, forgotten: Forgotten): Subscription {
  const label = dimension === "team" ? TEAM_TAG : dimension;
  if (!forgotten.has(label, value)) return { dimension, value };
  return { dimension: forgottenUnder(label), value: forgotten.markerOf(value) };
}

export function maskedEntry<Entry extends Pick<AuditEntry, "who" | "details">>(
  entry: Entry,
  forgotten: Forgotten,
): Entry {
  const details = entry.details.map(partsOf).map(([name, value]) => `${name}=${forgotten.scrubbed(value)}`);
  return { ...entry, who: entry.who && forgotten.scrubbed(entry.who), details };
}

/** All that forgetting does to the settings. With the `value`, an address is found in any capitals, as limits find it. */
export async function changesToSettings(settings: SettingsStore, forgotten: Forgotten, value?: string) {
  const changes: SettingChange[] = [];
  const isAddress = value?.includes("@") && forgotten.has("user", value);
  const inAnyCase = new RegExp(value?.replace(/\W/g, "\\$&") ?? "", "gi");
  const respelt = (text: string) => (isAddress ? text.replace(inAnyCase, () => value as string) : text);
  for (const find of [inStatements, inRules, inTokens, inBudgets, inLimits])
    for await (const change of find(settings, forgotten, respelt)) changes.push(change);
  const person = value && forgotten.has("user", value) ? value.toLowerCase() : undefined;
  for (const email of await settings.listSignedIn())
    if (email === person || forgotten.has("user", email))
      changes.push({ text: "That person is signed out.", isExact: true, apply: () => settings.signOutPerson(email) });
  const entries = (await settings.listAuditEntries()).flatMap((entry) => {
    const alike = { ...entry, who: entry.who && respelt(entry.who), details: entry.details.map(respelt) };
    const masked = maskedEntry(alike, forgotten);
    return isSameData(masked, alike) ? [] : masked;
  });
  if (entries.length > 0) changes.push({ isExact: false, apply: () => settings.unnameAuditEntries(entries) });
  for (const workspace of await settings.listWorkspaces()) {
    const alias = forgotten.aliased("workspace", workspace);
    if (alias !== workspace)
      changes.push({
        text: `The bill's workspace is renamed "${alias}".`,
        isExact: true,
        apply: () => settings.renameWorkspace(workspace, alias),
      });
  }
  for (const { id, reason } of await settings.listSetAside()) {
    const scrubbed = forgotten.scrubbed(reason);
    if (scrubbed !== reason) changes.push({ isExact: false, apply: () => settings.saveSetAside([id], scrubbed) });
  }
  for (const key of await settings.listDeliveryKeys("")) {
    const masked = maskedKey(key, forgotten);
    if (masked !== key) changes.push({ isExact: false, apply: () => settings.renameDelivery(key, masked) });
  }
  return changes;
}

/** Whether a log or an import's options have the value anywhere, also where another copy outranks it. */
export async function isInLogs({ reader }: Write, candidate: Forgotten, value: string): Promise<boolean> {
  const text = JSON.stringify(value);
  const holds = (holder?: ImportDefaults | LogRecord) => candidate.masked(holder) !== holder;
  if ((await reader.findReads({ text })).some(({ defaults }) => holds(defaults))) return true;
  for (
    let ids = await reader.findGroups({ text }, 0, 100);
    ids.length > 0;
    ids = await reader.findGroups({ text }, ids.at(-1) as number, 100)
  ) {
    const { copies } = await reader.loadGroups(ids);
    if (copies.some(({ body, occurrences }) => holds(recordIn(body)) || occurrences.some((one) => holds(one[3]))))
      return true;
  }
  return false;
}
