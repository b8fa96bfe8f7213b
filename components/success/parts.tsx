import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import { pointRange, signedPoints } from "@/lib/analysis/success/wording";

export const Under = ({ children }: { children: ReactNode }) => (
  <span className="block text-xs font-normal text-muted">{children}</span>
);

const RESULTS = {
  better: ["good", "Scores better"],
  worse: ["bad", "Scores worse"],
  rose: ["good", "Success rose"],
  fell: ["bad", "Success fell"],
  held: ["good", "Success held"],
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
