"use client";

import NextLink, { useLinkStatus } from "next/link";
import type { ComponentProps } from "react";

export const PendingBar = () => <span aria-hidden className="fixed inset-x-0 top-0 z-50 h-0.5 animate-pulse bg-link" />;

const WhilePending = () => (useLinkStatus().pending ? <PendingBar /> : null);

/** Never prefetches, since every page is a query and a table holds hundreds of links. */
export function Link({ children, className = "link", ...props }: ComponentProps<typeof NextLink>) {
  return (
    <NextLink prefetch={false} className={className} {...props}>
      {children}
      <WhilePending />
    </NextLink>
  );
}
