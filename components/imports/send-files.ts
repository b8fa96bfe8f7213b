import type { FileWithPath } from "file-selector";
import { queryOf } from "@/components/forms/call-api";
import type { ImportSummary } from "@/lib/ingest/types";

export type Uploaded = ImportSummary & { id: number };

const pathOf = (file: FileWithPath) => (file.relativePath ?? file.name).replace(/^\.?\//, "");

/** One import of all the files. The browser streams them from disk; only XMLHttpRequest tells how far it has got. */
export function sendFiles(
  files: FileWithPath[],
  options: object,
  onProgress: (share: number) => void,
): Promise<Uploaded> {
  const form = new FormData();
  for (const file of files) form.append(pathOf(file).includes("/") ? "folder" : "file", file, pathOf(file));
  const [first = "", ...others] = new Set(files.map((file) => pathOf(file).split("/")[0]));
  const name = `${first.slice(0, 200)}${others.length ? ` and ${others.length} more` : ""}`;

  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `/api/v1/imports?${queryOf({ ...options, name })}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onload = () =>
      request.response?.rejected
        ? resolve(request.response)
        : reject(new Error(request.response?.error?.message ?? `The server answered ${request.status}.`));
    request.onerror = () =>
      reject(
        new Error(
          "The upload broke off, or a file changed while it was sent. Send it again: nothing will be counted twice.",
        ),
      );
    request.send(form);
  });
}
