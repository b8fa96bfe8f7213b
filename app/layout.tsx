import type { Metadata } from "next";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import type { ReactNode } from "react";
import { UploadProvider } from "@/components/imports/uploads";
import "./globals.css";

export const dynamic = "force-dynamic";

export const metadata: Metadata = {
  title: { default: "Advisor Ledger", template: "%s · Advisor Ledger" },
  icons: "/icon.svg",
};

export default function Layout({ children }: { children: ReactNode }) {
  return (
    <html lang="en">
      <body>
        <NuqsAdapter>
          <UploadProvider>{children}</UploadProvider>
        </NuqsAdapter>
      </body>
    </html>
  );
}
