import { markOf } from "@/lib/format";
import type { Forgotten } from "@/lib/usage/forgotten";
import type { Bookmark, ImportSummary } from "./types";

// A folder's name can name a person or a client, and Claude Code names folders after whole paths. None is stored.

const FOLDER = "a folder";
/** As in "-home-someone-shop", or "C--Users-someone-shop". */
const ENCODED_PATH = /^(?:-|[A-Za-z]--)./;

export function fileNameOf(path: string): string {
  const name = path.split(/[/\\]/).findLast(Boolean) ?? FOLDER;
  return ENCODED_PATH.test(name) ? FOLDER : name;
}

export const folderNameOf = (path: string) =>
  fileNameOf(path) === "projects" ? "Claude Code's projects" : `${FOLDER} ${markOf([path])}`;

/** For the system's own errors, which quote the path that they are about. */
export const withoutPaths = (message: string) =>
  message.replace(/'[^']*[/\\][^']*'/g, (quoted) => `'${fileNameOf(quoted.slice(1, -1))}'`);

export const scrubbedSummary = (summary: ImportSummary, forgotten: Forgotten): ImportSummary => ({
  ...summary,
  rejected: summary.rejected.map((one) => ({ ...one, file: forgotten.scrubbed(one.file) })),
  notices: summary.notices.map((one) => ({ ...one, files: one.files.map((file) => forgotten.scrubbed(file)) })),
});

export const maskedBookmark = ({ stamp, resume, report }: Bookmark, forgotten: Forgotten): Bookmark => ({
  stamp,
  resume: resume && {
    ...resume,
    sessions: resume.sessions.map(([id, session]) => [
      forgotten.aliased("conversation", id),
      forgotten.masked(session),
    ]),
  },
  report: {
    ...report,
    rejected: report.rejected.map((one) => ({ ...one, entry: one.entry && forgotten.scrubbed(one.entry) })),
  },
});
