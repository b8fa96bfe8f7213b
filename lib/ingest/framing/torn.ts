const RUNS_OUT_AT = /^Unexpected end of JSON input$| JSON at position (\d+)(?: \(line [^)]*\))?$/;
const TOKEN_COUNT = /[tT]okens\\*"\s*:\s*\d/;
const ONE_ENDED_LINE = /^\{[^\n]*[^\s{[][^\S\n]*\n\s*$/;

/** Whether the text is good JSON as far as it goes. A JSON line that has had its newline will not go on. */
export function isBeingWritten(text: string): boolean {
  if (ONE_ENDED_LINE.test(text)) return false;
  try {
    JSON.parse(text);
    return false;
  } catch (error) {
    const match = RUNS_OUT_AT.exec((error as Error).message);
    return match !== null && Number(match[1] ?? text.length) >= text.trimEnd().length;
  }
}

/** Reads backwards, since without the line's start there is no telling what is inside a string. */
function closesWhatItNeverOpened(text: string): boolean {
  if (!text.endsWith("}")) return false;
  let depth = 0;
  let inString = false;
  for (let at = text.length - 1; at >= 0; at--) {
    if (text[at] === '"') {
      let start = at;
      while (text[start - 1] === "\\") start--;
      if ((at - start) % 2 === 0) inString = !inString;
    } else if (!inString && text[at] === "}") depth++;
    else if (!inString && text[at] === "{" && --depth === 0) return false;
  }
  return true;
}

/** Whether a line that starts as text holds token counts in JSON that cannot be read whole. */
export function hasTornCounts(line: Buffer, hasJsonAfterText: boolean): boolean {
  if (!line.includes("okens")) return false;
  const text = line.toString("latin1").trimEnd();
  return TOKEN_COUNT.test(text) && (!hasJsonAfterText || closesWhatItNeverOpened(text));
}
