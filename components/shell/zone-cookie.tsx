"use client";

import { useRouter } from "next/navigation";
import { useEffect } from "react";
import { machineZone } from "@/lib/calendar";
import { ZONE_COOKIE } from "./search-params";

const YEAR_SECONDS = 365 * 24 * 3600;

/** Tells the server the browser's time zone, and shows the page again where it was drawn in another. */
export function ZoneCookie({ inUse }: { inUse: string | undefined }) {
  const router = useRouter();
  useEffect(() => {
    const zone = machineZone();
    if (!inUse || zone === inUse) return;
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS.
    document.cookie = `${ZONE_COOKIE}=${encodeURIComponent(zone)}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
    router.refresh();
  }, [inUse, router]);
  return null;
}
