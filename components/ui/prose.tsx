import type { ReactNode } from "react";
import { Badge } from "./badge";

/** A page's answer, in a sentence. */
export const Verdict = ({ children }: { children: ReactNode }) => (
  <p role="status" className="max-w-4xl text-lg leading-snug font-medium text-pretty wrap-anywhere">
    {children}
  </p>
);

/** What a figure assumes or leaves out. Takes conditions that may be false. */
export function Notes({ lines }: { lines: (string | false | null | undefined)[] }) {
  const shown = lines.filter((line) => typeof line === "string");
  return shown.length === 0 ? null : (
    <ul className="flex max-w-4xl flex-col gap-1 text-[13px] text-muted">
      {shown.map((line) => (
        <li key={line}>{line}</li>
      ))}
    </ul>
  );
}

export function Method({ lines }: Parameters<typeof Notes>[0]) {
  return (
    <details className="text-[13px] text-muted">
      <summary className="mb-1 w-fit font-medium hover:text-ink">How this is worked out</summary>
      <Notes lines={lines} />
    </details>
  );
}

/** What a comparison cannot know. It stands right beside the change. */
export function Caveats({ lines }: { lines: string[] }) {
  return lines.length === 0 ? null : (
    <ul aria-label="Limits of these figures" className="flex max-w-4xl flex-col gap-0.5 text-[13px] wrap-anywhere">
      {lines.map((line) => (
        <li key={line}>
          <Badge tone="warn">
            <span className="font-normal">{line}</span>
          </Badge>
        </li>
      ))}
    </ul>
  );
}

export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="grid grid-cols-2 gap-x-6 gap-y-3 md:grid-cols-4 md:has-[>:nth-child(3):last-child]:grid-cols-3">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name} className="min-w-0">
            <dt className="text-xs text-muted">{name}</dt>
            <dd className="wrap-anywhere">{value}</dd>
          </div>
        ))}
    </dl>
  );
}
