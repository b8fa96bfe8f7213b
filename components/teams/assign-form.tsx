"use client";

import { useRouter } from "next/navigation";
import { ActionForm } from "@/components/forms/action-form";
import { callApi, optionsOf } from "@/components/forms/call-api";
import { FormField } from "@/components/forms/form-field";
import { useTask } from "@/components/forms/use-task";
import { SelectField } from "@/components/ui/field";

const TEAMS_LIST = "known-teams";

/** Offers the teams in use to every field that asks for one. */
export const KnownTeams = ({ teams }: { teams: string[] }) => (
  <datalist id={TEAMS_LIST}>
    {teams.map((team) => (
      <option key={team} value={team} />
    ))}
  </datalist>
);

/** Gives one person, project or tag to a team for all time, from its row. */
export function QuickAssign({ filter, name }: { filter: string; name: string }) {
  const router = useRouter();
  const { run, isBusy, status } = useTask();
  return (
    <form
      className="flex flex-wrap items-center gap-2 max-sm:w-full"
      onSubmit={(event) => {
        event.preventDefault();
        const options = optionsOf(event.currentTarget);
        run(async () => {
          await callApi("PUT", "/teams", { ...options, filter });
          router.refresh();
          return undefined;
        });
      }}
    >
      <input
        name="team"
        list={TEAMS_LIST}
        required
        autoComplete="off"
        placeholder="Team"
        aria-label={`Team for ${name}`}
        className="input flex-1 sm:w-44"
      />
      <button type="submit" className="button" disabled={isBusy}>
        Assign
      </button>
      {status}
    </form>
  );
}

export const MergeForm = () => (
  <ActionForm method="POST" route="/teams/merge" submit="Merge them">
    <FormField label="The name that goes" name="team" list={TEAMS_LIST} required />
    <FormField label="The team that stays" name="into" list={TEAMS_LIST} required />
  </ActionForm>
);

export function RuleForm({ kinds }: { kinds: [dimension: string, name: string][] }) {
  return (
    <ActionForm
      method="PUT"
      route="/teams"
      submit="Save the rule"
      className="sm:grid-cols-2 lg:grid-cols-4"
      prepare={({ dimension, value, ...rest }) => ({ ...rest, filter: `${dimension}=${value ?? ""}` })}
    >
      <SelectField label="Whose spend" name="dimension" choices={kinds} />
      <FormField label="Name, as logged" name="value" required />
      <FormField label="Team" name="team" list={TEAMS_LIST} required />
      <FormField label="First day (optional)" name="from" type="date" />
    </ActionForm>
  );
}
