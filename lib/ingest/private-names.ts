// A folder's name can name a person or a client, and Claude Code names folders after whole paths. None is stored.

const FOLDER = "a folder";
/** As in "-home-someone-shop", or "C--Users-someone-shop". */
const ENCODED_PATH = /^(?:-|[A-Za-z]--)./;

export function fileNameOf(path: string): string {
  const name = path.split(/[/\\]/).findLast(Boolean) ?? FOLDER;
  return ENCODED_PATH.test(name) ? FOLDER : name;
}

export const folderNameOf = (path: string) => (fileNameOf(path) === "projects" ? "Claude Code's projects" : FOLDER);

/** For the system's own errors, which quote the path that they are about. */
export const withoutPaths = (message: string) =>
  message.replace(/'[^']*[/\\][^']*'/g, (quoted) => `'${fileNameOf(quoted.slice(1, -1))}'`);
