import clsx from "clsx";
import { Link } from "./link";

const pillClass = (isCurrent: boolean) =>
  clsx(
    "rounded-full px-3 py-1 text-[13px] font-medium",
    isCurrent ? "bg-ink text-card" : "bg-well text-muted hover:text-ink",
  );

export function Pills({
  label,
  choices,
}: {
  label: string;
  choices: { name: string; href: string; isCurrent: boolean }[];
}) {
  return (
    <nav aria-label={label} className="flex flex-wrap gap-1.5">
      {choices.map(({ name, href, isCurrent }) => (
        <Link
          key={name}
          href={href}
          scroll={false}
          aria-current={isCurrent || undefined}
          className={pillClass(isCurrent)}
        >
          {name}
        </Link>
      ))}
    </nav>
  );
}

export function Pager({ first, next }: { first: string | false; next: string | false }) {
  if (!first && !next) return null;
  return (
    <nav aria-label="Pages" className="flex justify-end gap-2">
      {first && (
        <Link href={first} className="button">
          First page
        </Link>
      )}
      {next && (
        <Link href={next} className="button">
          Next page
        </Link>
      )}
    </nav>
  );
}
