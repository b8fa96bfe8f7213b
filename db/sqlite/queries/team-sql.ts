import type { Connection } from "@/db/connection";
import { TEAM_TAG } from "@/lib/usage/dimensions";
import type { TimedRule } from "@/lib/usage/teams";
import { dimensionsBehindTeam, mergesIn } from "@/lib/usage/teams";
import type { Parameters } from "./parameters";

const loaded = new WeakMap<Connection, TimedRule[]>();

/** The SQL below finds a query's rules in a table of this connection's own, so that it is as short for 20,000 as for one. */
export function loadTeamRules(connection: Connection, rules: TimedRule[]) {
  if (rules.length === 0 || (loaded.get(connection) === rules && !connection.sqlite.inTransaction)) return;
  connection.read(() => {
    connection.sqlite.exec(`create temp table if not exists timed_rules (dimension text, value text, rank integer, since integer, team text,
        primary key (dimension, value, rank)) without rowid;
      create index if not exists temp.rules_by_team on timed_rules (team); delete from timed_rules`);
    const insert = connection.statement("insert into timed_rules values (?, ?, ?, ?, ?)");
    for (const [rank, { dimension, value, since, team }] of rules.entries())
      insert.run(dimension, value, rank, since, team);
  });
  // What is written inside another's transaction can be rolled back with it.
  loaded.set(connection, connection.sqlite.inTransaction ? [] : rules);
}

/** What `teamFinder` does, for a row with `names_id` and `time`: the logged team, or that of the strongest rule. */
export function teamSql(rules: TimedRule[], parameters: Parameters): string {
  const logged = `(select value from dimension_values where dimension = ${parameters.add(TEAM_TAG)} and owner_id = names_id)`;
  if (rules.length === 0) return logged;
  const merged = `(select team from timed_rules where dimension = '${TEAM_TAG}' and value = ${logged}),`;
  return `coalesce(${mergesIn(rules).size > 0 ? merged : ""} ${logged}, (select team from dimension_values owned cross join timed_rules using (dimension, value)
    where owned.dimension in (${dimensionsBehindTeam(rules)
      .slice(1)
      .map((name) => parameters.add(name))}) and owner_id = names_id and since <= time
    order by rank desc limit 1))`;
}

/** The ids of all names that can ever be in one of some teams. Most rows fail this, and it can be sought in an index. */
export function namesOfTeamsSql(teams: string[], rules: TimedRule[], parameters: Parameters): string {
  const wanted = parameters.list(teams);
  const byRule = `union all select owner_id from timed_rules cross join dimension_values using (dimension, value) where team in ${wanted}`;
  return `(select owner_id from dimension_values where dimension = ${parameters.add(TEAM_TAG)} and value in ${wanted} ${rules.length > 0 ? byRule : ""})`;
}
