import clsx from "clsx";
import type { ReactNode } from "react";
import { Link } from "./link";

export const Stats = ({ children }: { children: ReactNode }) => (
  <div className="card grid grid-cols-2 gap-px overflow-hidden bg-line max-lg:*:last:odd:col-span-full lg:auto-cols-fr lg:grid-flow-col lg:grid-cols-none">
    {children}
  </div>
);

interface Props {
  label: ReactNode;
  value: string;
  href?: string;
  children?: ReactNode;
}

export function Stat({ label, value, href, children }: Props) {
  const frame = "flex min-w-0 flex-col gap-0.5 bg-card p-4 sm:px-5";
  const content = (
    <>
      <span className="text-muted">{label}</span>
      <span
        className={clsx(
          "font-semibold tracking-tight tabular-nums",
          value.length > 11 ? "text-lg sm:text-xl sm:leading-9" : "text-2xl sm:text-3xl",
        )}
      >
        {value}
      </span>
      {children && <span className="flex flex-col text-[13px] text-muted">{children}</span>}
    </>
  );
  return href ? (
    <Link href={href} className={`${frame} -outline-offset-2 hover:bg-well`}>
      {content}
    </Link>
  ) : (
    <div className={frame}>{content}</div>
  );
}
