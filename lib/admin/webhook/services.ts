// Each chat service takes a message in its own form. A webhook's path tells which one it is.

import { asChatText, asDiscordText, inOneLine, type Line } from "@/lib/message";

const DISCORD_PATH = /\/api\/(?:v\d+\/)?webhooks\/\d+\/[^/]+(?:\/slack)?\/?$/;
const TEAMS_PATH = /\/workflows\/[^/]+\/triggers\/|\/webhookb2\//;
const DISCORD_CHARACTERS = 2000;

/** Teams accepts a message before its workflow has run, so its answer does not show that anything was posted. */
export const isTeams = (url: string) => TEAMS_PATH.test(new URL(url).pathname);

/** A long message goes as several, each of whole lines where they fit. */
function forDiscord(lines: Line[]) {
  const parts: string[] = [];
  for (const text of asDiscordText(lines).match(new RegExp(`.{1,${DISCORD_CHARACTERS}}`, "g")) ?? []) {
    const joined = `${parts.at(-1)}\n${text}`;
    if (parts.length > 0 && joined.length <= DISCORD_CHARACTERS) parts[parts.length - 1] = joined;
    else parts.push(text);
  }
  return parts.map((content) => ({ content, allowed_mentions: { parse: [] } }));
}

/** A text run is never read as Markdown, so names need no escapes. */
function forTeams(lines: Line[]) {
  const body = lines.map(({ text, link, style }) => ({
    type: "RichTextBlock",
    inlines: [
      {
        type: "TextRun",
        text: `${style === "item" ? "• " : ""}${inOneLine(text)} `,
        weight: style === "title" || style === "heading" ? "Bolder" : "Default",
      },
      ...(link
        ? [{ type: "TextRun", text: "Open", color: "Accent", selectAction: { type: "Action.OpenUrl", url: link } }]
        : []),
    ],
  }));
  const content = { type: "AdaptiveCard", version: "1.4", body, msteams: { width: "Full" } };
  return { type: "message", attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content }] };
}

export function postsFor(url: string, lines: Line[]): { target: URL; bodies: object[] } {
  const target = new URL(url);
  if (isTeams(url)) return { target, bodies: [forTeams(lines)] };
  if (!DISCORD_PATH.test(target.pathname)) return { target, bodies: [{ text: asChatText(lines) }] };
  target.pathname = target.pathname.replace(/\/slack\/?$/, "");
  return { target, bodies: forDiscord(lines) };
}
