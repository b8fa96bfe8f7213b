import type { OnProgress } from "@/lib/ingest/import-run";

/** Shows a bar on standard error, where that is a terminal. */
export async function withProgress<Result>(work: (onProgress?: OnProgress) => Promise<Result>): Promise<Result> {
  if (!process.stderr.isTTY) return work();
  const { default: progress } = await import("cli-progress");
  const bar = new progress.SingleBar(
    { format: "{bar} {percentage}%", clearOnComplete: true },
    progress.Presets.shades_classic,
  );
  bar.start(1, 0);
  return work((bytesRead, totalBytes) => bar.update(bytesRead / totalBytes)).finally(() => bar.stop());
}
