/** One line of a message. Its text may hold users' names, and so is never markup. Its link is always the product's own. */
export interface Line {
  text: string;
  link?: string;
  style?: "title" | "heading" | "item";
}

/** A page's address. Every sign that a chat service or Markdown could take for markup is encoded. */
export function pathTo(page: string, params: Record<string, string | string[] | undefined>): string {
  const [path, own] = page.split("?");
  const search = new URLSearchParams(own);
  for (const [name, values] of Object.entries(params))
    for (const value of [values ?? []].flat()) search.append(name, value);
  const query = String(search).replaceAll("*", "%2A").replaceAll("_", "%5F");
  return query ? `${path}?${query}` : (path as string);
}

export const inOneLine = (text: string) => text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ");

const ZERO_WIDTH_SPACE = "\u200B";
/** Slack has escapes for the first three only, so the other signs give way to ones that look alike. */
const INERT: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  "*": "∗",
  "`": "ˋ",
  "~": "∼",
  "|": "∣",
};

/** No name can mention a channel, make a link or format the message. */
const inertInChat = (text: string) =>
  inOneLine(text)
    .replace(/[&<>*`~|]/g, (sign) => INERT[sign] as string)
    .replace(/(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "＿")
    .replace(/(?<![\p{L}\p{N}])@|@(?=everyone|here)|\](?=\()|:(?=\/\/)|\bwww(?=\.)/giu, `$&${ZERO_WIDTH_SPACE}`);

/** Plain lines with bare links, which read the same in Slack and in the services that take its webhooks. */
export const asChatText = (lines: Line[]) =>
  lines
    .map(({ text, link, style }) => {
      const opening = style === "heading" ? "\n" : style === "item" ? "• " : "";
      return `${opening}${inertInChat(text)}${link ? ` ${link}` : ""}`;
    })
    .join("\n");

const inertInMarkdown = (text: string) =>
  inOneLine(text).replace(/[\\`*[\]<>&~|#]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)|^[-+]/gu, "\\$&");

const MARKDOWN_OPENINGS = { title: "# ", heading: "## ", item: "- " };

export const asMarkdown = (lines: Line[]) =>
  lines
    .map(({ text, link, style }, index) => {
      const gap = index === 0 ? "" : style === "item" && lines[index - 1]?.style === "item" ? "\n" : "\n\n";
      return `${gap}${style ? MARKDOWN_OPENINGS[style] : ""}${inertInMarkdown(text)}${link ? ` [Open](${link})` : ""}`;
    })
    .join("");

/** Discord reads Markdown. A link in angle brackets gets no preview. */
export const asDiscordText = (lines: Line[]) =>
  lines
    .map(
      ({ text, link, style }) => `${style === "item" ? "• " : ""}${inertInMarkdown(text)}${link ? ` <${link}>` : ""}`,
    )
    .join("\n");
