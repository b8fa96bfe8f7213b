"use client";

import { useRouter } from "next/navigation";
import { useEffect } from "react";
import { machineZone } from "@/lib/calendar";
import { setCookie } from "./cookies";
import { ZONE_COOKIE } from "./search-params";

/** Tells the server the browser's time zone, and shows the page again where it was drawn in another. */
export function ZoneCookie({ inUse }: { inUse: string | undefined }) {
  const router = useRouter();
  useEffect(() => {
    const zone = machineZone();
    if (!inUse || zone === inUse) return;
    setCookie(ZONE_COOKIE, zone);
    router.refresh();
  }, [inUse, router]);
  return null;
}
