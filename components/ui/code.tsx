"use client";

import { Check, Copy } from "lucide-react";
import { useRef, useState } from "react";

export function Code({ label, children }: { label: string; children: string }) {
  const block = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState<string>();
  async function copy() {
    // Without HTTPS there is no clipboard, but the text is then selected for Ctrl-C.
    if (block.current) getSelection()?.selectAllChildren(block.current);
    await navigator.clipboard?.writeText(children).then(
      () => setCopied(children),
      () => {},
    );
  }
  const Icon = copied === children ? Check : Copy;
  return (
    <div className="relative w-full rounded-lg bg-well text-left">
      <pre ref={block} className="p-3 pr-11 font-mono text-[13px] whitespace-pre-wrap wrap-anywhere">
        {children}
      </pre>
      <button
        type="button"
        aria-label={`${copied === children ? "Copied" : "Copy"} ${label}`}
        onClick={copy}
        className="absolute top-1.5 right-1.5 rounded-md p-2 text-muted hover:bg-line hover:text-ink"
      >
        <Icon aria-hidden className="size-4" />
      </button>
    </div>
  );
}

/** Code under a line that says what it is, or where it goes. */
export function CaptionedCode({ caption, ...code }: { caption: string } & Parameters<typeof Code>[0]) {
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <span className="text-xs text-muted wrap-anywhere">{caption}</span>
      <Code {...code} />
    </div>
  );
}
