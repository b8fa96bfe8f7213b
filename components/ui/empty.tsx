import type { ReactNode } from "react";

export function Empty({ title, isPageTitle, children }: { title: string; isPageTitle?: boolean; children: ReactNode }) {
  const Title = isPageTitle ? "h1" : "h2";
  return (
    <section className="card px-4 py-12">
      <div className="mx-auto flex max-w-lg flex-col items-center gap-3 text-center wrap-anywhere [&>p]:text-muted">
        <Title className="text-base font-semibold">{title}</Title>
        {children}
      </div>
    </section>
  );
}
