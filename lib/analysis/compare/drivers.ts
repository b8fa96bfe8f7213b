import { OWNER_DIMENSIONS } from "@/lib/analysis/replay";
import { ascending, groupBy, sumOf } from "@/lib/collections";
import type { Entry } from "@/lib/query/entries";
import type { Filter } from "@/lib/query/query";
import { type Money, sumMoney } from "@/lib/usage/pricing/money";
import { type Factor, mainFactor, type Split, splitChange, splitWith, totalOfSplit, usageOf } from "./factors";

/** An owner with less than this share of a label's change says nothing of its cause. */
const TELLING_SHARE = 0.2;
/** A label that explains nearly as much as its owners do one by one names their common cause. */
const NEARLY = 0.9;
/** A label inside one owner must stand out this much to be worth naming. */
const STANDS_OUT = 1.2;

/** The traffic of one combination of labels, on both sides. */
interface Cell {
  by: Entry["by"];
  owner: Filter[];
  ownerKey: string;
  before: Entry[];
  after: Entry[];
  change: number;
  size: number;
}

export interface Driver {
  label: Filter;
  /** Selects the driver's traffic, which may include that of the drivers in `without`. */
  filter: Filter[];
  without: Filter[];
  before: Entry[];
  after: Entry[];
  split: Split;
  change: Money;
  factor: Factor;
}

/** The filters that select some traffic's owner and no other, with the owner's own label last. */
export function ownerIn(by: Entry["by"], dimensions: string[]): Filter[] {
  const owners = OWNER_DIMENSIONS.filter((name) => dimensions.includes(name));
  return owners.slice(0, owners.findIndex((name) => by[name]) + 1).map((name) => ({ name, value: by[name] ?? null }));
}

function cellsOf(before: Entry[], after: Entry[], dimensions: string[]): Cell[] {
  const isBefore = new Set(before);
  const groups = groupBy([...before, ...after], ({ by }) => JSON.stringify(dimensions.map((name) => by[name])));
  // A team's service and its Claude Code have little in common, so each is explained by itself.
  const ownerKey = ({ by }: Entry) => JSON.stringify(ownerIn(by, dimensions));
  const namesakes = groupBy(
    [...groups.values()].map(([entry]) => entry),
    ownerKey,
  );
  return [...groups.values()].map((entries) => {
    const [{ by }] = entries;
    const isMixed = namesakes.get(ownerKey(entries[0]))?.some((other) => other.by.source !== by.source);
    const owner = [...(isMixed ? [{ name: "source", value: by.source ?? null }] : []), ...ownerIn(by, dimensions)];
    const sides = {
      before: entries.filter((one) => isBefore.has(one)),
      after: entries.filter((one) => !isBefore.has(one)),
    };
    // These floats only choose the labels. Every amount that is shown is summed exactly.
    const [from = 0, to = 0] = [sides.before, sides.after].map((side) => Number(sumMoney(side, (one) => one.cost)));
    return { by, owner, ownerKey: JSON.stringify(owner), ...sides, change: to - from, size: to + from };
  });
}

const byOwner = (cells: Cell[]) => [...groupBy(cells, (cell) => cell.ownerKey).values()];

const changeIn = (cells: Cell[]) => sumOf(cells, (cell) => cell.change);

/** High where a large change lies in little traffic. Splitting traffic that moved as one does not raise it. */
const explained = (cells: Cell[]) => changeIn(cells) ** 2 / (sumOf(cells, (cell) => cell.size) || 1);

/** Each owner is split apart, so that a shift between owners is not taken for larger prompts or another model. */
function splitOf(cells: Cell[]): Split {
  const splits = byOwner(cells).map((own) =>
    splitChange(usageOf(own.flatMap((cell) => cell.before)), usageOf(own.flatMap((cell) => cell.after))),
  );
  return splitWith((factor) => sumMoney(splits, (split) => split[factor]));
}

/** Whether a label names a cause better than the owners of its traffic would. */
function beatsOwners(labelled: Cell[], owners: Map<string, Cell[]>): boolean {
  const change = changeIn(labelled);
  const parts = byOwner(labelled).map((own) => ({
    share: changeIn(own) / change,
    isNameless: own[0].owner.at(-1)?.name === "source",
    whole: owners.get(own[0].ownerKey) as Cell[],
  }));
  const main = parts.find(({ share }) => share > 1 - TELLING_SHARE);
  if (main && !main.isNameless) return false;
  if (explained(labelled) < (main ? STANDS_OUT : NEARLY) * sumOf(parts, ({ whole }) => explained(whole))) return false;
  const factor = mainFactor(splitOf(labelled));
  const telling = parts.filter(({ share }) => share >= Math.min(TELLING_SHARE, 1 / parts.length));
  // One owner with most of the change is the cause itself, unless another has a telling part in it too.
  if (telling.length === 1 && telling.every(({ share, isNameless }) => share > 0.5 && !isNameless)) return false;
  // Traffic that only moved from one label to another changes its owner little, or for another reason.
  return telling.every(
    ({ whole, share }) => changeIn(whole) / change > share / 2 && mainFactor(splitOf(whole)) === factor,
  );
}

/** The label that best names a cause which no single owner has. */
function commonCause(cells: Cell[], dimensions: string[]) {
  const owners = groupBy(cells, (cell) => cell.ownerKey);
  const largest = Math.max(...[...owners.values()].map((own) => Math.abs(changeIn(own))));
  return dimensions
    .flatMap((name) =>
      [...groupBy(cells, (cell) => cell.by[name] ?? null)].map(([value, own]) => ({ label: { name, value }, own })),
    )
    .filter(({ label, own }) => label.value !== null && own.length < cells.length)
    .filter(({ own }) => Math.abs(changeIn(own)) > largest / 2)
    .sort((a, b) => explained(b.own) - explained(a.own))
    .find(({ own }) => beatsOwners(own, owners));
}

const magnitude = (amount: Money) => (amount < 0n ? -amount : amount);

/**
 * Shares out all traffic among drivers, largest change first, so that they add up exactly. A driver is an owner,
 * unless another label names one cause for several owners. `dimensions` must include `source`.
 */
export function findDrivers(before: Entry[], after: Entry[], dimensions: string[]): Driver[] {
  const named: { label: Filter; own: Cell[] }[] = [];
  function driverOf(own: Cell[], filter: Filter[]): Driver {
    const split = splitOf(own);
    const overlaps = (cell: Cell) => filter.every(({ name, value }) => (cell.by[name] ?? null) === value);
    return {
      label: filter.at(-1) as Filter,
      filter,
      without: named.filter((other) => other.own.some(overlaps)).map((other) => other.label),
      before: own.flatMap((cell) => cell.before),
      after: own.flatMap((cell) => cell.after),
      split,
      change: totalOfSplit(split),
      factor: mainFactor(split),
    };
  }

  const drivers: Driver[] = [];
  let cells = cellsOf(before, after, dimensions);
  for (let cause = commonCause(cells, dimensions); cause; cause = commonCause(cells, dimensions)) {
    const taken = new Set(cause.own);
    drivers.push(driverOf(cause.own, [cause.label]));
    named.push(cause);
    cells = cells.filter((cell) => !taken.has(cell));
  }
  for (const own of byOwner(cells)) drivers.push(driverOf(own, own[0].owner));
  return drivers
    .filter(({ split }) => Object.values(split).some(Boolean))
    .sort((a, b) => ascending(magnitude(b.change), magnitude(a.change)));
}
