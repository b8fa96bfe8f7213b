// People and their teams, from a CSV as a spreadsheet saves it.

import { decodeBuffer } from "encoding-sniffer";
import { BadCell, dayReader } from "@/lib/admin/bill/cells";
import { linesOf, unreadable } from "@/lib/admin/table-file";
import { groupBy } from "@/lib/collections";
import { count, counted, lowerCase, sentences } from "@/lib/format";
import { BY_BYTE_ORDER_MARK, type Bytes, readUpTo } from "@/lib/ingest/framing/bytes";
import { columnName, findTable } from "@/lib/ingest/sheet";
import { LIMITS } from "@/lib/limits";
import type { Ledger } from "@/lib/query/ledger";
import { MARKER } from "@/lib/usage/dimensions";
import { saveRules, subjectOf } from "./actions";

const HEADER_LINE = /^(?=.*\b(?:user|e-?mail|person))(?=.*\bteam)(?=.*[,;\t|]).*$/im;
/** The first of these that the header has names the person. */
const PERSON_COLUMNS = ["user", "user_id", "email", "e_mail", "email_address", "person"];
const NO_HEADER = "The file needs a header with the columns user (or email) and team.";

function readRows(text: string) {
  const table = findTable(text, HEADER_LINE);
  if (!table) throw unreadable(NO_HEADER);
  const parsed = linesOf(table, "a quote is out of place.", { relax_quotes: false, trim: true });
  const names = parsed[0]?.record.map(columnName) ?? [];
  const person = PERSON_COLUMNS.find((name) => names.includes(name));
  if (!person || !names.includes("team")) throw unreadable(NO_HEADER);
  const twice = [person, "team", "from"].find((name) => names.indexOf(name) !== names.lastIndexOf(name));
  if (twice) throw unreadable(`The header has two columns named ${twice}.`);
  const rows = parsed.flatMap(({ record, line }) => {
    const cell = (name: string) =>
      (record[names.indexOf(name)] ?? "")
        .replace(/[\u200B\uFEFF]/g, "")
        .trim()
        .normalize("NFC");
    if (record.slice(names.length).some(Boolean)) throw unreadable(`Line ${line}: it has more cells than the header.`);
    const [user, team] = [cell(person), cell("team")];
    // Joined files repeat their header.
    const isHeader = columnName(user) === person && columnName(team) === "team";
    return isHeader || !(user || team) ? [] : { line, user, team, from: cell("from") };
  });
  return { rows, unread: names.filter((name) => name && ![person, "team", "from"].includes(name)) };
}

function faultIn({ user, team }: { user: string; team: string }) {
  if ((user + team).includes(MARKER)) return "it is not UTF-8. Save the file as CSV UTF-8.";
  if (!user || !team) return `it names no ${user ? "team" : "person"}. Fill that in, or remove the line.`;
  if (/\p{Cc}/u.test(user + team)) return "a name holds a line break or another control character.";
  if (/^\d[.,]?\d*E\+\d+$/.test(user))
    return `a spreadsheet has turned the id into ${user}. Format that column as text.`;
  if ([user, team].some((name) => /^#(?:N\/A|[A-Z/0]+[!?])$/.test(name))) return "a formula has failed.";
  if (Math.max(user.length, team.length) > LIMITS.labelLength)
    return `a name is longer than ${LIMITS.labelLength} characters.`;
  return undefined;
}

export function readTeamsFile(bytes: Buffer) {
  const { rows, unread } = readRows(decodeBuffer(bytes, BY_BYTE_ORDER_MARK));
  if (rows.length === 0) throw unreadable("The file has no rows under its header.");
  const readDay = dayReader(
    rows.map(({ from }) => from),
    undefined,
    "Write days like 2026-11-02.",
  );
  const rules = rows.map((row) => {
    try {
      const fault = faultIn(row);
      if (fault) throw new BadCell(fault);
      return {
        line: row.line,
        dimension: "user",
        value: row.user,
        team: row.team,
        from: row.from ? readDay(row.from) : null,
      };
    } catch (error) {
      throw error instanceof BadCell ? unreadable(`Line ${row.line}: ${error.message}`) : error;
    }
  });
  const distinct = [...groupBy(rules, (rule) => subjectOf({ ...rule, value: asAddress(rule.value) })).values()].map(
    ([{ line, ...rule }, ...others]) => {
      const other = others.find(({ team }) => team !== rule.team);
      if (other) throw unreadable(`Lines ${line} and ${other.line} give one person two teams.`);
      return rule;
    },
  );
  return { rules: distinct, unread };
}

/** A directory and a log often write one address with different capitals. */
const asAddress = (name: string) => (name.includes("@") ? lowerCase(name) : name);

export async function importTeams(ledger: Ledger, bytes: Bytes) {
  const { rules: given, unread } = readTeamsFile(await readUpTo(bytes, LIMITS.billBytes, "The file"));
  const logged = groupBy(await ledger.usage.values("user"), asAddress);
  const unseen = given.filter(({ value }) => !logged.has(asAddress(value))).length;
  const spelt = given.flatMap((rule) =>
    (logged.get(asAddress(rule.value)) ?? [rule.value]).map((value) => ({ ...rule, value })),
  );
  const before = new Map(ledger.teamRules.map((rule) => [subjectOf(rule), rule.team]));
  const rules = await saveRules(ledger, spelt);
  const changed = rules.filter((rule) => before.get(subjectOf(rule)) !== rule.team);
  const teams = [...new Set(rules.map(({ team }) => team as string))];
  const alike = [...groupBy(teams, (team) => team.toLowerCase()).values()].find((same) => same.length > 1);
  return {
    message: sentences(
      `Read ${counted(given.length, "rule")} for ${counted(teams.length, "team")}, of which ${count(changed.length)} changed something.`,
      unseen > 0 && `No logged response has ${counted(unseen, "of these people", "of these people")} yet.`,
      unread.length > 0 &&
        `These columns were not read: ${unread.slice(0, 10).join(", ")}. The day of a move goes in one named from.`,
      alike && `"${alike[0]}" and "${alike[1]}" are two teams until you merge them.`,
    ),
    rules: given.length,
    unseen,
    /** The rules that are new or give another team, as PERSON → TEAM. */
    changed: changed.map(({ dimension, value, team }) => `${dimension === "user" ? value : "forgotten"} → ${team}`),
  };
}
