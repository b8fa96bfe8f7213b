import { Table } from "@/components/ui/table";
import { dollars, signedDollars } from "@/lib/format";

/** The figure that a factor follows. */
export interface Level {
  name: string;
  format(figure: never): string;
}

interface Row extends Level {
  change_usd: string;
  baseline: string | number | null;
  compared: string | number | null;
}

function DivergingBar({ share }: { share: number }) {
  const width = 50 * Math.abs(share);
  return (
    <span
      aria-hidden
      className="relative block h-2.5 w-48 before:absolute before:-inset-y-1 before:left-1/2 before:border-l before:border-other"
    >
      <span
        className={`absolute inset-y-0 rounded-xs ${share > 0 ? "bg-second" : "bg-first"}`}
        style={{ width: `${width}%`, left: `${share > 0 ? 50 : 50 - width}%` }}
      />
    </span>
  );
}

interface Props {
  label: string;
  rows: Row[];
  total: Omit<Row, "format">;
  /** An average over several teams can move against the sum of their effects, so it is shown only for one. */
  withLevels?: boolean;
}

export function FactorTable({ label, rows, total, withLevels = true }: Props) {
  const all: Row[] = [...rows, { ...total, format: dollars }];
  const largest = Math.max(...all.map((row) => Math.abs(Number(row.change_usd)))) || 1;
  return (
    <Table
      label={label}
      rows={all}
      rowClass={(row) => row === all.at(-1) && "font-semibold"}
      columns={[
        { head: "Factor", prose: (row) => row.name },
        { head: "Effect on spend", figure: (row) => signedDollars(row.change_usd) },
        withLevels && { head: "Baseline", figure: (row) => row.format(row.baseline as never) },
        withLevels && { head: "Compared", figure: (row) => row.format(row.compared as never) },
        { head: "Lowered or raised it", text: (row) => <DivergingBar share={Number(row.change_usd) / largest} /> },
      ]}
    />
  );
}
