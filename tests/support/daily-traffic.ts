import { DAY_MS, utcDay } from "@/lib/calendar";
import { advised, counts, times } from "./logs";

const MONDAY = Date.UTC(2026, 9, 5);

export const at = (index, hour = 0) => MONDAY + (index + hour / 24) * DAY_MS;
export const dayOf = (index) => utcDay(at(index));

/** One day of synthetic conversations: eight on a weekday, and one at the weekend. Each response costs $0.226. */
export function traffic(index, options = {}) {
  const { team = "search", name = "c", responses = 3, isCached = true, stop, error } = options;
  const { conversations = index % 7 < 5 ? 8 : 1, start = at(index, 1) } = options;
  const pass = isCached ? counts(5000, 1900, { cache_read_input_tokens: 45_000 }) : counts(50_000, 1900);
  return times(conversations, (number) =>
    times(responses, (turn) => ({
      timestamp: new Date(start + turn * 1000).toISOString(),
      conversation_id: `${name}-${index}-${number}`,
      tags: { team },
      response: advised(`${name}_${index}_${number}_${turn}`, { pass, output: 4000, stop, error }),
    })),
  ).flat();
}

export const weeks = (days, optionsOn = (_index) => ({})) =>
  times(days, (index) => traffic(index, optionsOn(index))).flat();
