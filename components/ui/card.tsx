import { Download } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  title: string;
  about?: ReactNode;
  /** The address of its table as CSV. */
  csv?: string;
  action?: ReactNode;
  id?: string;
  children?: ReactNode;
}

export function Card({ title, about, csv, action, id, children }: Props) {
  return (
    <section id={id} className="card flex scroll-mt-4 flex-col gap-3 p-4 sm:p-5">
      <div>
        <div className="flex flex-wrap items-baseline gap-x-4 gap-y-1">
          <h2 className="min-w-0 flex-1 text-base font-semibold wrap-anywhere">{title}</h2>
          {action && <div className="max-sm:order-last max-sm:w-full">{action}</div>}
          {csv && (
            <a
              href={csv}
              download
              aria-label={`CSV of ${title}`}
              className="text-xs font-medium text-muted hover:text-link"
            >
              <Download aria-hidden className="mr-1 inline size-3.5 align-[-2px]" />
              CSV
            </a>
          )}
        </div>
        {about && <p className="mt-0.5 max-w-3xl text-muted">{about}</p>}
      </div>
      {children}
    </section>
  );
}

export const Columns = ({ children }: { children: ReactNode }) => (
  <div className="grid gap-5 lg:grid-cols-2 *:last:odd:col-span-full">{children}</div>
);
