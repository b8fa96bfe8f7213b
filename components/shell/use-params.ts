"use client";

import { useQueryStates } from "nuqs";
import { useTransition } from "react";
import { searchParams } from "./search-params";

/** The URL's state for a control. A change asks the server again, unless it is `shallow`. */
export function useParams(history: "push" | "replace" = "push") {
  const [isPending, startTransition] = useTransition();
  const [params, setParams] = useQueryStates(searchParams, { shallow: false, history, startTransition });
  return { params, setParams, isPending };
}
