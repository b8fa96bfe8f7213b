import { BESIDE_CODE, Effect } from "@/components/plans/step";
import { definePage } from "@/components/shell/page";
import { calculatorCard } from "@/components/simulate/calculator";
import { BreakEven, CapCurve, CompactionCurve } from "@/components/simulate/charts";
import { ParamSelect } from "@/components/simulate/controls";
import { SETTING_NAMES, Settings, settingNamesFor } from "@/components/simulate/settings";
import { Card } from "@/components/ui/card";
import { CaptionedCode } from "@/components/ui/code";
import { Link } from "@/components/ui/link";
import { Caveats, Method, Notes, Verdict } from "@/components/ui/prose";
import { leftOutNote, WINDOW_NOTE, windowName } from "@/lib/analysis/plans";
import { dollars } from "@/lib/format";

export const metadata = { title: "Simulator" };

export default definePage({ path: "/simulate", isScoped: true, worksWithoutData: true }, async (view) => {
  const names = ["workload", ...Object.keys(SETTING_NAMES)] as ("workload" | keyof typeof SETTING_NAMES)[];
  const options = Object.fromEntries(names.map((name) => [name, view.params[name]]));
  const [result, calculator] = await Promise.all([view.ask("simulation", options), calculatorCard(view)]);
  const { workload, window, settings, definition } = result;
  if (!workload)
    return (
      <>
        <Verdict>{result.verdict} The calculator needs no logs.</Verdict>
        {calculator}
      </>
    );
  return (
    <>
      <Card
        title={`Replay ${windowName(window)} under other settings`}
        action={
          names.slice(1).some((name) => options[name]) && (
            <Link href={view.href("/simulate", { workload: workload.id })}>Back to as logged</Link>
          )
        }
        csv={settings.length > 0 ? view.csv("/simulations", "settings", options) : undefined}
      >
        <ParamSelect
          param="workload"
          label="Workload"
          value={workload.id}
          clears={names.slice(1)}
          choices={result.workloads.map(({ id, name, cost_usd }) => [id, `${name} (${dollars(cost_usd)})`])}
        />
        <Settings view={view} result={result} />
        <div className={`${BESIDE_CODE} border-t border-line pt-4`}>
          <div className="flex min-w-0 flex-col gap-2">
            <Verdict>{result.verdict}</Verdict>
            {settings.length > 1 && (
              <ol aria-label="What each setting adds to those above it">
                {settings.map((one) => (
                  <li
                    key={one.setting}
                    aria-current={one.setting === view.params.step ? "step" : undefined}
                    className="flex flex-wrap justify-between gap-x-4 rounded-md px-2 py-1 aria-[current]:bg-link/10"
                  >
                    {settingNamesFor(result)[one.setting]} <Effect of={one} window={window} />
                  </li>
                ))}
              </ol>
            )}
            <Caveats lines={result.warnings} />
            <Notes
              lines={[
                settings.length > 1 && "Each line is what its setting adds to those above it.",
                workload.source === "claude_code" && Boolean(options.compact_at) && WINDOW_NOTE,
                leftOutNote(result.left_out),
              ]}
            />
          </div>
          <div className="flex min-w-0 flex-col gap-2">
            {definition.map(({ where, text }) => (
              <CaptionedCode key={where} caption={where} label={where}>
                {text}
              </CaptionedCode>
            ))}
          </div>
        </div>
      </Card>
      {result.compaction && <CompactionCurve compaction={result.compaction} />}
      {result.caching && <BreakEven caching={result.caching} />}
      {result.cap && <CapCurve cap={result.cap} />}
      {calculator}
      <Method lines={result.assumptions} />
    </>
  );
});
