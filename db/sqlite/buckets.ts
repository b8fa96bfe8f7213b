/**
 * The widths of the blocks in `totals`, in quarter hours, widest first. A day in any time zone is a dozen blocks at
 * most, so a report's cost follows the number of days and not of responses.
 */
export const BLOCK_WIDTHS = [768, 96, 16, 4, 1] as const;

export type BlockRun = [width: number, firstBlock: number, lastBlock: number];

/** The fewest blocks that make up the quarter hours from `start` up to `end`. */
export function coverWithBlocks(start: number, end: number, widths: readonly number[] = BLOCK_WIDTHS): BlockRun[] {
  const [width, ...narrower] = widths;
  if (width === undefined || start >= end) return [];
  const first = Math.ceil(start / width);
  const afterLast = Math.floor(end / width);
  if (first >= afterLast) return coverWithBlocks(start, end, narrower);
  return [
    ...coverWithBlocks(start, first * width, narrower),
    [width, first, afterLast - 1],
    ...coverWithBlocks(afterLast * width, end, narrower),
  ];
}
