import type { Caching } from "@/lib/analysis/replay";

export const CACHING_NAMES: Record<Caching, string> = { off: "Off", "5m": "On, 5m TTL", "1h": "On, 1h TTL" };
