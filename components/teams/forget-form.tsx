"use client";

import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import { SelectField } from "@/components/ui/field";

export function ForgetForm({ kinds }: { kinds: [dimension: string, name: string][] }) {
  return (
    <ActionForm
      method="POST"
      route="/forget"
      submit="Forget it"
      className="sm:grid-cols-2 lg:grid-cols-4"
      prepare={({ dimension, value }) => ({ label: `${dimension}=${value ?? ""}` })}
      aside={
        <label className="flex items-center gap-2">
          <input type="checkbox" required /> I know that this cannot be undone
        </label>
      }
    >
      <SelectField label="What to forget" name="dimension" choices={kinds} />
      <FormField label="Name to forget" name="value" required />
    </ActionForm>
  );
}
