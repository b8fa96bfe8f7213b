"use client";

import { useState } from "react";
import { ActionButton } from "@/components/forms/action-button";
import type { Budget } from "@/lib/query/settings-store";
import { BudgetForm, type KnownValues } from "./budget-form";

export function BudgetControls({ budget, known }: { budget: Budget; known: KnownValues }) {
  const [isEditing, setEditing] = useState(false);
  const { name } = budget;
  return isEditing ? (
    <div className="rounded-xl border border-line p-3">
      <BudgetForm known={known} start={budget} onClose={() => setEditing(false)} />
    </div>
  ) : (
    <span className="flex gap-3 text-[13px]">
      <button type="button" className="link" onClick={() => setEditing(true)}>
        Edit
      </button>
      <ActionButton method="DELETE" route="/budgets" options={{ name }} confirm={`Remove the budget "${name}"?`}>
        Remove
      </ActionButton>
    </span>
  );
}
