"use client";

import { Empty } from "@/components/ui/empty";

export default function ErrorPage() {
  return (
    <main className="mx-auto max-w-xl p-4 pt-24">
      <Empty title="This page could not be shown" isPageTitle>
        <p>Nothing was changed. Check that the server is still running, and look in its log for the cause.</p>
        <button type="button" className="button" onClick={() => location.reload()}>
          Try again
        </button>
      </Empty>
    </main>
  );
}
