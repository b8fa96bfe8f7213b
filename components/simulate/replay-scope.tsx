import { Caveats } from "@/components/ui/prose";
import { MIN_CALLS } from "@/lib/analysis/recommend/rule";
import { counted, dollars } from "@/lib/format";

/** Stands under a simulator's verdict, where that rests on few calls, or on fewer than the other pages count. */
export function ReplayScope({ of }: { of: { calls?: number; replaced_calls: number; replaced_usd: string } }) {
  const { calls, replaced_calls, replaced_usd } = of;
  return (
    <Caveats
      lines={[
        ...(calls && calls < MIN_CALLS
          ? [`This rests on ${counted(calls, "call")}. Wait for ${MIN_CALLS} before you change a setting.`]
          : []),
        ...(replaced_calls > 0
          ? [
              `This leaves out ${dollars(replaced_usd)} in ${counted(replaced_calls, "call")} made under settings that have since been replaced.`,
            ]
          : []),
      ]}
    />
  );
}
