/** Collects a statement's parameters. Users' text is only ever one of these. */
export class Parameters {
  readonly values: Record<string, string | number> = {};
  private count = 0;

  add(value: string | number): string {
    const name = `p${this.count++}`;
    this.values[name] = value;
    return `:${name}`;
  }

  list(values: unknown[]): string {
    return `(select value from json_each(${this.add(JSON.stringify(values))}))`;
  }
}

/** SQL for whether a column holds some text, in any case. A call into JavaScript is slow, so ASCII does without. */
export const holdsTextSql = (column: string, text: string, parameters: Parameters) =>
  `instr(${/^[ -~]*$/.test(text) ? "lower" : "lower_unicode"}(${column}), ${parameters.add(text.toLowerCase())})`;
