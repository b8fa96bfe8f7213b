import { ActionButton } from "@/components/forms/action-button";
import { ActionForm } from "@/components/forms/action-form";
import { FormField } from "@/components/forms/form-field";
import { definePage } from "@/components/shell/page";
import { ReadOnly } from "@/components/shell/read-only";
import { Card, Columns } from "@/components/ui/card";
import { Table } from "@/components/ui/table";
import { count, dayName, exactDollars } from "@/lib/format";

export const metadata = { title: "Prices" };

const since = (day: string | null) => (day ? dayName(day, true) : "The start");

export default definePage({ path: "/settings" }, async (view) => {
  const { prices, discounts, checked_on } = await view.ask("prices");
  return (
    <>
      {!view.canChange && <ReadOnly view={view} path="/settings" />}
      <Columns>
        {view.canChange && (
          <Card
            id="own-price"
            title="Add a model, or override its rates"
            about="In USD per million tokens. History follows at once."
          >
            <ActionForm method="PUT" route="/prices" submit="Save the price" className="grid-cols-2 sm:grid-cols-3">
              <div className="col-span-2">
                <FormField
                  label="Model"
                  placeholder="sonnet-5-5"
                  name="model"
                  required
                  defaultValue={view.params.model ?? ""}
                />
              </div>
              <FormField label="From (optional)" name="from" type="date" />
              <FormField label="Input" name="input" inputMode="decimal" required />
              <FormField label="Cache read" name="cache_read" inputMode="decimal" required />
              <FormField label="Output" name="output" inputMode="decimal" required />
            </ActionForm>
          </Card>
        )}
        {(view.canChange || discounts.length > 0) && (
          <Card title="Negotiated discount" about="It comes off all spend, your own prices included.">
            {discounts.map(({ from, percent }) => (
              <p key={from} className="flex justify-between gap-3">
                <span>
                  <b className="font-semibold">{percent}%</b> from {from ? since(from) : "the start"}
                </span>
                {view.canChange && (
                  <ActionButton
                    method="DELETE"
                    route="/discounts"
                    options={{ from }}
                    confirm={`Remove the discount of ${percent}%?`}
                  >
                    Remove
                  </ActionButton>
                )}
              </p>
            ))}
            {view.canChange && (
              <ActionForm method="PUT" route="/discounts" submit="Save the discount" className="grid-cols-2">
                <FormField label="Percent" name="percent" inputMode="decimal" required />
                <FormField label="From (optional)" name="from" type="date" />
              </ActionForm>
            )}
          </Card>
        )}
      </Columns>
      <Card
        title="Price table"
        about={`The built-in prices were last checked on ${dayName(checked_on, true)}. USD per million tokens, from a UTC day on. A cache write costs 1.25 × input at 5m, and 2 × at 1h.`}
        csv={view.wholeCsv("/prices", "prices")}
      >
        <Table
          label="Prices"
          rows={prices}
          rowClass={(row) => row.own && "bg-link/5"}
          columns={[
            { head: "Model", text: (row) => row.model },
            { head: "From", text: (row) => since(row.from) },
            { head: "Input", figure: (row) => exactDollars(row.input_usd) },
            { head: "Cache read", figure: (row) => exactDollars(row.cache_read_usd) },
            { head: "Output", figure: (row) => exactDollars(row.output_usd) },
            { head: "Cached from", figure: (row) => `${count(row.min_cached_prompt)} tokens` },
            {
              head: "Source",
              prose: ({ own, source, model, from }) => (
                <span className="text-[13px] text-muted max-lg:whitespace-nowrap">
                  {source}{" "}
                  {own && view.canChange && (
                    <ActionButton
                      key={model + from}
                      method="DELETE"
                      route="/prices"
                      options={{ model, from }}
                      confirm={`Remove your price for ${model}?`}
                    >
                      Remove
                    </ActionButton>
                  )}
                </span>
              ),
            },
          ]}
        />
      </Card>
    </>
  );
});
