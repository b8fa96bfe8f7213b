import { Check, CircleAlert, CircleHelp, CircleX, type LucideIcon, Scissors } from "lucide-react";
import type { ReactNode } from "react";
import { sentenceCase } from "@/lib/format";

const TONES = {
  good: { colour: "text-good", icon: Check },
  warn: { colour: "text-warn", icon: CircleAlert },
  bad: { colour: "text-bad", icon: CircleX },
  unsure: { colour: "text-muted", icon: CircleHelp },
};

export type Tone = keyof typeof TONES;

/** A state in a word and an icon, never in colour alone. */
export function Badge({ tone, icon, children }: { tone: Tone; icon?: LucideIcon; children: ReactNode }) {
  const Icon = icon ?? TONES[tone].icon;
  return (
    <span className={`font-medium ${TONES[tone].colour}`}>
      <Icon aria-hidden className="mr-1 inline size-3.5 align-[-2px]" />
      {children}
    </span>
  );
}

export function OutcomeBadge({ outcome, children = sentenceCase(outcome) }: { outcome: string; children?: ReactNode }) {
  if (outcome === "truncated")
    return (
      <Badge tone="warn" icon={Scissors}>
        {children}
      </Badge>
    );
  return <Badge tone={outcome === "answered" ? "good" : outcome === "failed" ? "bad" : "unsure"}>{children}</Badge>;
}

export function Swatch({ colour, children }: { colour: string; children: ReactNode }) {
  return (
    <span>
      <span
        aria-hidden
        className="mr-1.5 inline-block size-2.5 rounded-xs"
        style={{ background: `var(--color-${colour})` }}
      />
      {children}
    </span>
  );
}

export const RoleName = ({ of: role }: { of: string }) => (
  <Swatch colour={role === "executor" || role === "advisor" ? role : "other"}>{sentenceCase(role)}</Swatch>
);
