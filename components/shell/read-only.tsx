import { Link } from "@/components/ui/link";
import type { View } from "./view";

/** Says why a page has no forms. */
export function ReadOnly({ view, path }: { view: View; path: string }) {
  return (
    <p className="text-muted">
      {view.isAdmin ? (
        <>
          The sample cannot be changed. <Link href={path}>Go to your own data</Link>
        </>
      ) : (
        "Only an admin can change anything here."
      )}
    </p>
  );
}
