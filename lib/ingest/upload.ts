import { on } from "node:events";
import { pipeline, Readable } from "node:stream";
import busboy from "busboy";
import * as z from "zod";
import { describeError, LedgerError } from "@/lib/errors";
import { LIMITS } from "@/lib/limits";
import { onOrOff, parseOptions, shortName } from "@/lib/options";
import type { UsageStore } from "@/lib/query/usage-store";
import { overlaid } from "@/lib/usage/copy";
import { Collector } from "./collector";
import { containerOf } from "./framing/archive";
import type { Bytes } from "./framing/bytes";
import { peek } from "./framing/bytes";
import { ImportRun } from "./import-run";
import { defaultOptions, defaultsFrom } from "./options";
import { fileNameOf } from "./private-names";
import { holdsNoLogs, readSource } from "./read-source";
import type { ImportHeading, ImportSummary, LoggedCopy } from "./types";

const LARGEST_BATCH_BYTES = 4 * 1024 * 1024;

export const uploadOptions = defaultOptions.extend({
  name: z.string().max(LIMITS.labelLength).default("upload").describe("What the import is listed as."),
  sender: shortName.optional().describe("Makes this a live batch: a sender's batches of one UTC day are one import."),
  token_user: onOrOff.default(true).describe("Whether records that name no person get that of the token."),
});

/** The files of a form, one after another. Those in the field "folder" are read as a folder's are. `paths` gathers their names. */
async function addForm(run: ImportRun, body: Bytes, contentType: string, paths: string[]) {
  const form = busboy({
    headers: { "content-type": contentType },
    preservePath: true,
    defParamCharset: "utf8",
    fileHwm: 1024 * 1024,
    limits: { fields: 0 },
  });
  // A file's error is the form's too, which the loop below throws.
  form.on("file", (_, file) => file.on("error", () => {}));
  form.on("fieldsLimit", () =>
    form.destroy(
      new LedgerError("invalid_request", "A form takes only files. Give options such as tag in the query string."),
    ),
  );
  const files = on(form, "file", { close: ["close"] }) as AsyncIterable<[string, Readable, busboy.FileInfo]>;
  pipeline(Readable.from(body, { objectMode: false }), form, () => {});
  try {
    for await (const [field, file, { filename = "file" }] of files) {
      const inFolder = field === "folder";
      const path = filename.slice(-LIMITS.labelLength);
      paths.push(path);
      if (!inFolder || !holdsNoLogs(filename))
        await run.addStream(path, file.iterator({ destroyOnReturn: false }), inFolder);
      file.resume();
    }
  } catch (error) {
    throw error === form.errored && describeError(error).code === "internal"
      ? new LedgerError("invalid_request", "The form data is malformed or cut short.")
      : error;
  }
}

/** The answer names a file by as little of its path as tells it from the others. The store keeps no folder's name at all. */
function withShortNames(summary: ImportSummary, paths: string[]): ImportSummary {
  function shortened(file: string) {
    const path = paths.find((one) => file === one || file.startsWith(`${one}/`)) ?? file;
    const parts = path.split(/[/\\]/);
    const endings = parts.map((_, at) => parts.slice(-at - 1).join("/"));
    const own = endings.find((ending) => paths.every((other) => other === path || !`/${other}`.endsWith(`/${ending}`)));
    return (own ?? path) + file.slice(path.length);
  }
  return {
    ...summary,
    rejected: summary.rejected.map((one) => ({ ...one, file: shortened(one.file) })),
    notices: summary.notices.map((one) => ({ ...one, files: one.files.map(shortened) })),
  };
}

/** One import from a request's body: a file as it is, or a form with several. */
export async function importUpload(
  usage: UsageStore,
  body: Bytes,
  raw: unknown,
  contentType: string,
  tokenUser?: string | null,
) {
  const { name, sender, token_user, ...options } = parseOptions(uploadOptions, raw);
  const defaults = overlaid(defaultsFrom(options), tokenUser && token_user ? { token_user: tokenUser } : undefined);
  const isForm = /^multipart\/form-data;.*boundary=/i.test(contentType);
  const heading: ImportHeading = sender
    ? { name: sender, via: "live", defaults }
    : { name: fileNameOf(name), via: "upload", defaults };
  // A batch that fits in memory shares a write with other senders'. A larger one is stored as it comes, like a file.
  const { head, bytes } = await peek(body, sender && !isForm ? LARGEST_BATCH_BYTES : 0);
  if (sender && !isForm && head.length < LARGEST_BATCH_BYTES && !containerOf(head)) {
    const copies: LoggedCopy[] = [];
    const collector = new Collector(async (some) => void copies.push(...some));
    const { report } = await readSource(bytes, false, collector);
    return usage.receive({ heading, copies: copies.concat(collector.take()), report });
  }
  const writer = await usage.beginImport(heading);
  const run = new ImportRun(writer);
  const paths: string[] = [];
  const summary = await run.complete(() =>
    isForm ? addForm(run, bytes, contentType, paths) : run.addStream(fileNameOf(sender ?? name), bytes),
  );
  return { id: writer.id, ...withShortNames(summary, paths) };
}
