/** An answer older than this is no longer recent. */
const RECENT_MS = 5 * 60_000;
const REST_MS = 30_000;
/** A slow replay rests longer, so that refreshing takes at most a fifth of its thread's time. */
const REST_PER_RUN = 4;

interface Run<Answer> {
  revision: string;
  answer: Promise<Answer>;
  endedAt?: number;
}

/** The answers to replays, each with the revision of the store that it was made from. */
export class KeptAnswers<Answer = string> {
  private readonly started = new Map<string, Run<Answer>>();
  private readonly ended = new Map<string, Run<Answer>>();
  private refreshFrom = 0;

  constructor(private readonly mostKept = 64) {}

  /** The answer at this very revision. The same question shares a run, under way or ended. */
  exact(question: string, revision: string, replay: () => Promise<Answer>): Promise<Answer> {
    const known = this.started.get(question);
    const run = known?.revision === revision ? known : this.start(question, revision, replay);
    this.started.delete(question);
    this.started.set(question, run);
    if (this.started.size > this.mostKept) this.forget(this.started.keys().next().value as string);
    return run.answer;
  }

  /** A recent answer at once, if there is one. It is refreshed meanwhile: one question at a time, with a rest between. */
  recent(question: string, revision: string, replay: () => Promise<Answer>): Promise<Answer> {
    const [latest, kept] = [this.started.get(question), this.ended.get(question)];
    const underWay = latest?.endedAt === undefined ? latest : undefined;
    const now = Date.now();
    const age = now - (kept?.endedAt ?? 0);
    if (!kept || age > RECENT_MS) return underWay?.answer ?? this.exact(question, revision, replay);
    if (kept.revision !== revision && !underWay && age >= REST_MS && now >= this.refreshFrom) {
      this.refreshFrom = Number.POSITIVE_INFINITY;
      const rest = () => {
        this.refreshFrom = Date.now() + REST_PER_RUN * (Date.now() - now);
      };
      this.exact(question, revision, replay).then(rest, rest);
    }
    return kept.answer;
  }

  /** After a change that someone made by hand, and will look for. */
  clear() {
    this.started.clear();
    this.ended.clear();
  }

  private forget(question: string) {
    this.started.delete(question);
    this.ended.delete(question);
  }

  private start(question: string, revision: string, replay: () => Promise<Answer>): Run<Answer> {
    const run: Run<Answer> = { revision, answer: replay() };
    const isLatest = () => this.started.get(question) === run;
    run.answer.then(
      () => {
        run.endedAt = Date.now();
        if (isLatest()) this.ended.set(question, run);
      },
      () => isLatest() && this.forget(question),
    );
    return run;
  }
}
