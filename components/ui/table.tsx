import clsx from "clsx";
import type { ReactNode } from "react";

type Cell<Row> = (row: Row) => ReactNode;

/** A figure is right-aligned. Prose may wrap. */
export type Column<Row> = { head: string; text?: Cell<Row>; figure?: Cell<Row>; prose?: Cell<Row> };

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: (Column<Row> | false)[];
  rowClass?(row: Row): string | false;
}

export function Table<Row>({ label, rows, columns, rowClass }: Props<Row>) {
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
            {shown.map(({ head, figure }) => (
              <th
                key={head}
                scope="col"
                className={clsx(padding, "align-bottom font-medium", figure ? "text-right" : "text-left")}
              >
                {head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index} className={clsx("border-t border-line align-baseline", rowClass?.(row))}>
              {shown.map(({ head, text, figure, prose }) => (
                <td
                  key={head}
                  className={clsx(
                    padding,
                    prose ? "min-w-56" : "whitespace-nowrap",
                    figure && "text-right tabular-nums",
                  )}
                >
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
