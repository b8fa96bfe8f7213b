import { Badge, type Tone } from "@/components/ui/badge";
import { Under } from "@/components/ui/table";
import { pointRange, signedPoints } from "@/lib/analysis/success/wording";

const RESULTS = {
  better: ["good", "Scores better"],
  worse: ["bad", "Scores worse"],
  rose: ["good", "Success rose"],
  fell: ["bad", "Success fell"],
  held: ["good", "Success held"],
  same: ["unsure", "About the same"],
  cannot_tell: ["unsure", "Cannot tell"],
  unscored: ["unsure", "Unscored"],
} satisfies Record<string, [Tone, string]>;

export const ResultBadge = ({ of: result }: { of: keyof typeof RESULTS }) => (
  <Badge tone={RESULTS[result][0]}>{RESULTS[result][1]}</Badge>
);

export function Points({ of: one }: { of: { difference: number; difference_low: number; difference_high: number } }) {
  return (
    <>
      {signedPoints(one.difference)}
      <Under>{pointRange([one.difference_low, one.difference_high])}</Under>
    </>
  );
}
