import type { FileWithPath } from "file-selector";
import { queryOf } from "@/components/forms/call-api";
import { counted, markOf } from "@/lib/format";
import type { ImportSummary } from "@/lib/ingest/types";

export type Uploaded = ImportSummary & { id: number };

const pathOf = (file: FileWithPath) => (file.relativePath ?? file.name).replace(/^\.?\//, "");

export const isInFolder = (file: FileWithPath) => pathOf(file).includes("/");

/** What the import is listed as. A folder's name is left out, since it can be a person's. */
function nameOf(files: FileWithPath[]): string {
  if (files.some(isInFolder)) return `A folder of ${counted(files.length, "file")} ${markOf(files.map(pathOf))}`;
  return `${files[0]?.name.slice(0, 200)}${files.length > 1 ? ` and ${files.length - 1} more` : ""}`;
}

/** The server cannot be asked for the page just now, so the page must stay as it is to show this. */
export class CutOff extends Error {}

const SIGNED_OUT =
  "You are no longer signed in, so nothing was imported. Reload the page to sign in, and send it again.";
const CANCELLED = "The upload was cancelled. Any responses that had arrived are kept, until you remove that import.";

/** One import of all the files. The browser streams them from disk; only XMLHttpRequest tells how far it has got. */
export async function sendFiles(
  files: FileWithPath[],
  options: object,
  onProgress: (share: number) => void,
  signal: AbortSignal,
): Promise<Uploaded> {
  if (files.length === 0) throw new Error("There is no file in that.");
  if (signal.aborted) throw new Error(CANCELLED);
  const form = new FormData();
  for (const file of files) form.append(isInFolder(file) ? "folder" : "file", file, pathOf(file));

  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `/api/v1/imports?${queryOf({ ...options, name: nameOf(files) })}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onload = () =>
      request.response?.rejected
        ? resolve(request.response)
        : reject(
            request.status === 401
              ? new CutOff(SIGNED_OUT)
              : new Error(request.response?.error?.message ?? `The server answered ${request.status}.`),
          );
    request.onerror = () =>
      reject(
        new CutOff(
          "The upload broke off, or a file changed while it was sent. Send it again: nothing will be counted twice.",
        ),
      );
    request.onabort = () => reject(new Error(CANCELLED));
    signal.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}
