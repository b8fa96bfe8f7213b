/**
 * The widths of the buckets in `totals`, in quarter hours, widest first. A day in any time zone is a dozen buckets at
 * most, so a report's cost follows the number of days and not of responses.
 */
export const BUCKET_WIDTHS = [768, 96, 16, 4, 1] as const;

export type BucketRun = [width: number, firstBucket: number, lastBucket: number];

/** The fewest buckets that make up the quarter hours from `start` up to `end`. */
export function coverWithBuckets(start: number, end: number, widths: readonly number[] = BUCKET_WIDTHS): BucketRun[] {
  const [width, ...narrower] = widths;
  if (width === undefined || start >= end) return [];
  const first = Math.ceil(start / width);
  const afterLast = Math.floor(end / width);
  if (first >= afterLast) return coverWithBuckets(start, end, narrower);
  return [
    ...coverWithBuckets(start, first * width, narrower),
    [width, first, afterLast - 1],
    ...coverWithBuckets(afterLast * width, end, narrower),
  ];
}
