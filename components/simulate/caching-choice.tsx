"use client";

import clsx from "clsx";
import { useParams } from "@/components/shell/use-params";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Notes } from "@/components/ui/prose";
import { reachNote } from "@/lib/analysis/simulate/notes";
import type { Caching } from "@/lib/analysis/simulate/sums";
import { counted, dollars, withoutSign } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import { parseUsd } from "@/lib/usage/pricing/money";
import { CACHING_NAMES } from "./caching-names";
import { ToolCode } from "./tool-code";

const SETTINGS = Object.keys(CACHING_NAMES) as Caching[];

const against = (saving: string) =>
  Number(saving) === 0
    ? "The same as now"
    : `${dollars(withoutSign(saving))} ${Number(saving) > 0 ? "less" : "more"} than now`;

export function CachingChoice({ result }: { result: Answer<"caching"> }) {
  const { params, setParams } = useParams("replace");
  const { scenarios, best, conclusive, calls, logged_usd, tool } = result;
  const chosen = SETTINGS.find((setting) => setting === params.caching) ?? best;
  const saving = parseUsd(scenarios[chosen].saving_usd);
  return (
    <Card
      title="The advisor's cost under each setting"
      about={`Its ${counted(calls, "call")} cost ${dollars(logged_usd)}.`}
    >
      <div className="grid gap-x-8 gap-y-3 md:grid-cols-2">
        <fieldset className="flex min-w-0 flex-col gap-2">
          <legend className="sr-only">Caching</legend>
          {SETTINGS.map((setting) => (
            <label
              key={setting}
              className={clsx(
                "flex cursor-pointer items-center gap-3 rounded-lg border px-3 py-2.5",
                setting === chosen ? "border-link bg-link/5" : "border-line hover:bg-well",
              )}
            >
              <input
                type="radio"
                name="caching"
                checked={setting === chosen}
                onChange={() => setParams({ caching: setting }, { shallow: true })}
              />
              <span className="mr-auto">
                <span className="font-medium">{CACHING_NAMES[setting]}</span>{" "}
                {conclusive && setting === best && <Badge tone="good">Cheapest</Badge>}
                <span className="block text-[13px] text-muted">
                  {against(scenarios[setting].saving_usd)}
                  {setting !== "off" && ` · ${counted(scenarios[setting].hits, "hit")}`}
                </span>
              </span>
              <span className="text-xl font-semibold tabular-nums">{dollars(scenarios[setting].cost_usd)}</span>
            </label>
          ))}
        </fieldset>
        {(conclusive || params.caching) && (
          <ToolCode
            tool={{ ...tool, caching: chosen === "off" ? undefined : chosen }}
            workload={result.tool_workload}
          />
        )}
      </div>
      <Notes
        lines={[
          chosen !== best && saving > 0n && reachNote([saving, parseUsd(scenarios[chosen].saving_without_setting_usd)]),
          result.tool_workload && "Change the tool between conversations, not within one.",
        ]}
      />
    </Card>
  );
}
