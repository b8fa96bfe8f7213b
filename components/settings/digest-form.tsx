import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import { SelectField } from "@/components/ui/field";
import { WEEKDAYS } from "@/lib/calendar";
import { sentenceCase } from "@/lib/format";
import type { DigestSchedule } from "@/lib/query/settings-store";

export function DigestForm({ schedule: { day, tz } }: { schedule: DigestSchedule }) {
  return (
    <div className="mt-1 border-t border-line pt-4">
      <ActionForm method="PUT" route="/webhook/digest" submit="Save the digest's day">
        <SelectField
          key={day}
          label="Weekly digest, at 09:00 on"
          name="day"
          defaultValue={day}
          choices={WEEKDAYS.map((one) => [one, sentenceCase(one)])}
        />
        <FormField key={tz} label="Digest's zone" name="tz" defaultValue={tz} required />
      </ActionForm>
    </div>
  );
}
