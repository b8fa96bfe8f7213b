import { count, counted, dollars, percent } from "@/lib/format";
import { divide, type Money, usd } from "@/lib/usage/pricing/money";
import { type ArmAbout, type ShownArm, shareATeam } from "./arms";
import type { Offer } from "./attempt";
import { differenceSought, intervalOf, type Judged, NOTABLE_DIFFERENCE } from "./statistics";
import type { Contrast } from "./trial";
import { pointRange, points, rateRange, sizeOfDifference } from "./wording";

export type Comparison = Contrast<ArmAbout> & Judged;

const isAlone = (arm: ShownArm) => arm.about.offer?.advisor === null && arm.consulted === 0;

const amount = (money: Money) => dollars(usd(money < 0n ? -money : money));

export function costOfExtraSuccess({ verdict, difference, extraCost }: Comparison): Money | null {
  if (verdict !== "better" || extraCost === null || extraCost <= 0n) return null;
  return divide(extraCost * 10n ** 12n, Math.round(difference * 1e12));
}

function costClause({ extraCost }: Comparison): string {
  if (extraCost === null) return "has a cost that is not all known";
  return extraCost === 0n ? "costs the same" : `costs ${amount(extraCost)} ${extraCost > 0n ? "more" : "less"} a task`;
}

/** `other` is left out where it goes without saying: the same executor without its advisor. */
function sentenceOn(comparison: Comparison, subject: string, other?: string): string {
  const { verdict, extraCost, moreTasks, difference, interval } = comparison;
  const opening = subject.replace(/^the /, "The ");
  const cost = costClause(comparison);
  if (verdict === "cannot_tell") {
    if (moreTasks === null)
      return `${opening} ${other ? `does as well as ${other}` : "makes no difference to success"}, to within ${points(NOTABLE_DIFFERENCE)} points (${pointRange(interval)}), and ${cost}.`;
    const sought = points(differenceSought(difference));
    return `Cannot tell yet whether ${subject} ${other ? `does better than ${other}` : "helps"}: about ${count(moreTasks)} more tasks an arm would show a difference of ${sought} points. It ${cost}.`;
  }
  const size = sizeOfDifference(comparison);
  if (verdict === "worse") return `${opening} loses ${size}${other ? ` against ${other}` : ""}, and ${cost}.`;
  const gain = `${opening} adds ${size}${other ? ` over ${other}` : ""}`;
  const each = costOfExtraSuccess(comparison);
  return each === null
    ? `${gain}, and ${cost}.`
    : `${gain} for ${amount(extraCost as Money)} a task: ${amount(each)} for each extra success.`;
}

/** Conversations without a score could all have gone one way. This names them where that would undo the finding. */
function unscoredClause(
  { arm, against, verdict, difference, moreTasks }: Comparison,
  nameOf: (arm: ShownArm) => string,
) {
  if (verdict === "cannot_tell" && moreTasks !== null) return "";
  const shareOf = ({ unscored, scores }: ShownArm) => unscored / (unscored + scores.count);
  const margin = verdict === "cannot_tell" ? NOTABLE_DIFFERENCE : Math.abs(difference);
  if (shareOf(arm) + shareOf(against) < margin) return "";
  const most = shareOf(arm) >= shareOf(against) ? arm : against;
  return ` This rests on part of the work: ${count(most.unscored)} of the ${count(most.unscored + most.scores.count)} conversations of “${nameOf(most)}” have no score.`;
}

/** The same executor alone: at the same effort if there is such an arm, and in the same team. */
function executorAlone(pair: ShownArm, arms: ShownArm[]): ShownArm | undefined {
  const { executor, effort } = pair.about.offer as Offer;
  const likeness = (arm: ShownArm) => 2 * Number(shareATeam(arm, pair)) + Number(arm.about.offer?.effort === effort);
  return arms
    .filter((arm) => isAlone(arm) && arm.about.offer?.executor === executor)
    .sort((a, b) => likeness(b) - likeness(a) || b.scores.count - a.scores.count)[0];
}

/** What the comparisons come to, in a sentence or two for each question that the arms can answer. */
export function findingsOn(
  arms: ShownArm[],
  compare: (arm: ShownArm, against: ShownArm) => Comparison,
  nameOf: (arm: ShownArm) => string,
) {
  /** A pair is worth keeping only if it beats each single model, so a cheaper one that it does not beat is named. */
  function rivalOf(pair: ShownArm, baseline: ShownArm) {
    const [rival] = arms
      .filter((arm) => arm !== baseline && isAlone(arm) && shareATeam(arm, pair))
      .map((arm) => compare(arm, pair))
      .filter(({ verdict, extraCost }) => verdict !== "worse" && extraCost !== null && extraCost < 0n)
      .sort((a, b) => b.difference - a.difference);
    if (!rival) return "";
    const success =
      rival.verdict === "better" ? `adds ${sizeOfDifference(rival)} over the pair` : "the pair is not shown to beat it";
    return ` ${nameOf(rival.arm)} ${costClause(rival)}, and ${success}.`;
  }

  const largestFirst = arms.toSorted((a, b) => b.scores.count - a.scores.count);
  const onAdvisors = largestFirst.flatMap((pair) => {
    const baseline = pair.about.offer?.advisor && executorAlone(pair, arms);
    if (!baseline) return [];
    const comparison = compare(pair, baseline);
    const other = baseline.about.offer?.effort === pair.about.offer?.effort ? undefined : nameOf(baseline);
    const rival = rivalOf(pair, baseline);
    const text = sentenceOn(comparison, other ? "the pair" : "the advisor", other);
    return {
      comparison,
      text:
        text +
        (rival && `${comparison.verdict === "better" ? " But" : ""}${rival}`) +
        unscoredClause(comparison, nameOf),
    };
  });
  if (onAdvisors.length > 0 || arms.length < 2) return onAdvisors;

  // The question is then what the best arm buys over the cheapest, or over the next best where it is both.
  const [best, second] = arms.toSorted((a, b) => b.scores.rate - a.scores.rate) as [ShownArm, ShownArm];
  const comparison = compare(best, arms[0] === best ? second : (arms[0] as ShownArm));
  return [
    {
      comparison,
      text:
        sentenceOn(comparison, `“${nameOf(best)}”`, `“${nameOf(comparison.against)}”`) +
        unscoredClause(comparison, nameOf),
    },
  ];
}

export function sentenceOnLoneArm({ scores, costPerSuccess, incomplete }: ShownArm, name: string): string {
  const cost = costPerSuccess === null || incomplete ? "" : `, at ${amount(costPerSuccess)} a success`;
  return `“${name}” scores ${percent(scores.rate)} (${rateRange(intervalOf(scores))}) on ${counted(scores.count, "task")}${cost}. No other arm has scores to set against it.`;
}
