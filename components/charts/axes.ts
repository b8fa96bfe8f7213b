import { exactDollars } from "@/lib/format";

export const TICK = { fill: "var(--color-muted)", fontSize: 12 };

export const dollarTick = (value: number) => exactDollars(value).replace(/\.00$/, "");
