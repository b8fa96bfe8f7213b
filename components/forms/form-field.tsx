"use client";

import { type ComponentProps, createContext, use, useId } from "react";
import { Field } from "@/components/ui/field";
import { type Outcome, Status } from "./use-task";

/** What is wrong with each field of the form, by the field's name. */
export const Problems = createContext<Record<string, string>>({});

/** The API words a refusal as "name: Problem. other: Problem.". What concerns no text field of the form is the rest. */
export function sortOutcome(outcome: Outcome | undefined, form: HTMLFormElement | null) {
  const problems: Record<string, string> = {};
  if (!outcome?.failed || !form) return { problems, rest: outcome };
  const others = outcome.message.split(/(?<=\.) (?=[a-z_]+: )/).flatMap((part) => {
    const [, name, problem] = /^([a-z_]+): (.*)$/s.exec(part) ?? [];
    if (!name || !problem) return part;
    if (!form.querySelector(`[name="${name}"][aria-invalid]`)) return problem;
    problems[name] ??= problem;
    return [];
  });
  return { problems, rest: others.length > 0 ? { ...outcome, message: others.join(" ") } : undefined };
}

/** A field that shows what the server found wrong with it. */
export function FormField(field: ComponentProps<typeof Field> & { name: string }) {
  const problem = use(Problems)[field.name];
  const id = useId();
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <Field {...field} aria-invalid={Boolean(problem)} aria-describedby={problem && id} />
      {problem && (
        <p id={id} className="text-[13px]">
          <Status message={problem} failed />
        </p>
      )}
    </div>
  );
}
