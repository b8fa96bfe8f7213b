import { Empty } from "@/components/ui/empty";
import { Link } from "@/components/ui/link";

export default function NotFound() {
  return (
    <main className="mx-auto max-w-xl p-4 pt-24">
      <Empty title="There is no such page" isPageTitle>
        <Link href="/" className="button">
          Go to Overview
        </Link>
      </Empty>
    </main>
  );
}
