import { permanentRedirect } from "next/navigation";
import type { SearchParams } from "nuqs/server";
import { loadParams, withParams } from "@/components/shell/search-params";

export default async function Page({ searchParams }: { searchParams: Promise<SearchParams> }) {
  permanentRedirect(withParams("/plans", await loadParams(searchParams)));
}
