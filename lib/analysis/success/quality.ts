import type { Owner } from "@/lib/analysis/replay";
import { getOrCreate } from "@/lib/collections";
import type { PriceBook } from "@/lib/usage/pricing/price-book";
import type { ScoredConversation } from "@/lib/usage/score";
import type { TeamFinder } from "@/lib/usage/teams";
import { attemptOf, offerOf, ownerOfAttempt } from "./attempt";
import { Trial } from "./trial";

/** What can change an answer. Caching cannot, so it is left out. Null is not set, or not logged. */
export interface Settings {
  executor_model: string | null;
  effort: string | null;
  advisor_model: string | null;
  max_tokens: number | null;
  max_uses: number | null;
}

/** Stands for an advisor that the logs name by an alias only. */
const SOME_ADVISOR = "an advisor";

export const differencesBetween = (a: Settings, b: Settings) =>
  (Object.keys(a) as (keyof Settings)[]).filter((name) => a[name] !== b[name]);

export interface TeamTrial {
  scoreName: string;
  owner: Owner;
  trial: Trial<Settings>;
}

/** Each team's scores by setup, so that a change is judged on the traffic that it is made to. */
export class Quality {
  private readonly byKey = new Map<string, TeamTrial>();

  constructor(
    private readonly book: PriceBook,
    private readonly teamOf: TeamFinder,
  ) {}

  get trials() {
    return [...this.byKey.values()];
  }

  add(scoreName: string, conversation: ScoredConversation) {
    if (!conversation.score) return;
    const attempt = attemptOf(conversation, this.book);
    const { executor, effort, advisor } = offerOf(attempt, this.book);
    const owner = ownerOfAttempt(attempt, this.teamOf);
    const settings: Settings = {
      executor_model: executor,
      effort,
      advisor_model: advisor && (advisor.model ?? SOME_ADVISOR),
      max_tokens: advisor?.max_tokens ?? null,
      max_uses: advisor?.max_uses ?? null,
    };
    const { trial } = getOrCreate(this.byKey, JSON.stringify([scoreName, owner.filter]), () => ({
      scoreName,
      owner,
      trial: new Trial<Settings>(),
    }));
    trial.add(JSON.stringify(settings), settings, attempt, conversation.score);
  }
}

/** True if an arm consulted an advisor that its logs do not show being offered, so it cannot stand for "no advisor". */
export const hidesAdvisor = ({ about, consulted }: { about: Settings; consulted: number }) =>
  about.advisor_model === null && consulted > 0;
