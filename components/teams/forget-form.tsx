"use client";

import { PreviewForm } from "@/components/forms/preview-form";
import { Field, SelectField } from "@/components/ui/field";

export function ForgetForm({ kinds }: { kinds: [dimension: string, name: string][] }) {
  return (
    <PreviewForm
      deed="Forget it"
      prepare={({ dimension, value }) => ({
        method: "POST",
        route: "/forget",
        options: { label: `${dimension}=${value ?? ""}` },
      })}
    >
      <SelectField label="What to forget" name="dimension" choices={kinds} />
      <Field label="Name to forget" name="value" required />
    </PreviewForm>
  );
}
