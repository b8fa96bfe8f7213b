"use client";

import { useState } from "react";
import { PreviewForm } from "@/components/forms/preview-form";
import { Field, SelectField } from "@/components/ui/field";

export function RetentionForm() {
  const [isDaily, setDaily] = useState(false);
  return (
    <PreviewForm
      deed="Delete them"
      prepare={(options) =>
        isDaily ? { method: "PUT", route: "/retention", options } : { method: "POST", route: "/prune", options }
      }
    >
      <SelectField
        label="When to delete"
        onChange={(event) => setDaily(event.target.value === "daily")}
        choices={[
          ["once", "Once, now"],
          ["daily", "Now and every day"],
        ]}
      />
      {isDaily ? (
        <Field key="days" label="Days to keep" name="days" inputMode="numeric" required />
      ) : (
        <Field label="First day to keep (UTC)" name="before" type="date" required />
      )}
    </PreviewForm>
  );
}
