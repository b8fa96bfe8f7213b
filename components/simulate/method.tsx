import { Notes } from "@/components/ui/prose";

export function Method({ lines }: { lines: Parameters<typeof Notes>[0]["lines"] }) {
  return (
    <details className="text-[13px] text-muted">
      <summary className="mb-1 w-fit font-medium hover:text-ink">How this is worked out</summary>
      <Notes lines={lines} />
    </details>
  );
}
