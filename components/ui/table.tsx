import clsx from "clsx";
import type { ReactNode } from "react";
import { Link } from "./link";

type Cell<Row> = (row: Row) => ReactNode;

/** A figure is right-aligned. Prose may wrap. A name is cut short on a phone, to leave room for the figure beside it. */
export interface Column<Row> {
  head: string;
  name?: Cell<Row>;
  text?: Cell<Row>;
  figure?: Cell<Row>;
  prose?: Cell<Row>;
  /** Where a click on the heading leads, and the order if the table is sorted by this column. */
  sort?: { href: string; order?: "asc" | "desc" };
}

const ORDERS = { asc: { name: "ascending", arrow: " ↑" }, desc: { name: "descending", arrow: " ↓" } } as const;

function Heading({ head, sort }: Pick<Column<never>, "head" | "sort">) {
  if (!sort) return head;
  return (
    <Link href={sort.href} scroll={false} className={clsx("quiet-link whitespace-nowrap", sort.order && "text-ink")}>
      {head}
      <span aria-hidden>{sort.order && ORDERS[sort.order].arrow}</span>
    </Link>
  );
}

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: (Column<Row> | false)[];
  rowId?(row: Row): string;
  rowClass?(row: Row): string | false;
}

export function Table<Row>({ label, rows, columns, rowId, rowClass }: Props<Row>) {
  const shown = columns.filter((column) => column !== false);
  const padding = "px-2.5 py-2 first:pl-4 last:pr-4 sm:first:pl-5 sm:last:pr-5";
  return (
    <section
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll a wide table.
      tabIndex={0}
      className="scroll-hint relative -mx-4 overflow-x-auto -outline-offset-2 last:-mb-2 sm:-mx-5"
    >
      <table className="w-full">
        <thead>
          <tr className="text-xs text-muted">
            {shown.map(({ head, figure, sort }, column) => (
              <th
                key={column}
                scope="col"
                aria-sort={sort?.order && ORDERS[sort.order].name}
                className={clsx(padding, "align-bottom font-medium", figure ? "text-right" : "text-left")}
              >
                <Heading head={head} sort={sort} />
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr
              key={index}
              id={rowId?.(row)}
              className={clsx("scroll-mt-24 border-t border-line align-baseline target:bg-link/10", rowClass?.(row))}
            >
              {shown.map(({ name, text, figure, prose }, column) => (
                <td
                  key={column}
                  className={clsx(
                    padding,
                    prose ? "min-w-44 sm:min-w-56" : "whitespace-nowrap",
                    figure && "text-right tabular-nums",
                  )}
                >
                  {name && <div className="max-w-[38vw] truncate sm:max-w-72 sm:min-w-36">{name(row)}</div>}
                  {text ? <div className="max-w-80 truncate">{text(row)}</div> : (figure ?? prose)?.(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** A second, smaller line in a cell. */
export const Under = ({ children }: { children: ReactNode }) => (
  <span className="block text-xs font-normal text-muted">{children}</span>
);
