"use client";

import { Search } from "lucide-react";
import { useParams } from "@/components/shell/use-params";
import { PendingBar } from "./link";

/** Searches on Enter, since a search of a large store takes too long for every key. */
export function SearchBox({ label }: { label: string }) {
  const { params, setParams, isPending } = useParams();
  const search = (text: string) => void setParams({ search: text.trim() || null, cursor: null });
  return (
    <search className="relative w-full sm:w-64">
      {isPending && <PendingBar />}
      <form action={(form) => search(String(form.get("search")))}>
        <Search aria-hidden className="absolute top-2.5 left-2.5 size-4 text-muted" />
        <input
          key={params.search}
          type="search"
          name="search"
          aria-label={label}
          placeholder={label}
          autoComplete="off"
          defaultValue={params.search ?? ""}
          onChange={(event) => !event.target.value && params.search && search("")}
          className="input pl-8"
        />
      </form>
    </search>
  );
}
