"use client";

import { Printer } from "lucide-react";

export const PrintButton = () => (
  <button type="button" className="button" onClick={() => window.print()}>
    <Printer aria-hidden className="size-4" />
    Print
  </button>
);
