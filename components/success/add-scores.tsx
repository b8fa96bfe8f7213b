"use client";

import { Upload } from "lucide-react";
import { useUpload } from "@/components/imports/uploads";

export function AddScores() {
  const { send, isBusy } = useUpload();
  return (
    <label className="relative flex items-center justify-center gap-2 rounded-lg border border-dashed border-muted/50 px-4 py-6 font-medium hover:bg-well has-focus-visible:outline-2 has-focus-visible:outline-link">
      <Upload aria-hidden className="size-4 shrink-0" />
      Choose a file of scores, or drop it anywhere
      <input
        type="file"
        multiple
        disabled={isBusy}
        className="absolute inset-0 size-full cursor-pointer opacity-0"
        onChange={({ target }) => {
          send(Promise.resolve([...(target.files ?? [])]), true);
          // The same file can then be chosen again, once it is mended.
          target.value = "";
        }}
      />
    </label>
  );
}
