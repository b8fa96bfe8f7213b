export function Logo() {
  return (
    <span className="flex items-center gap-2 text-[15px] font-semibold tracking-tight">
      <span aria-hidden className="flex items-end gap-0.5">
        <span className="h-2.5 w-2 rounded-xs bg-executor" />
        <span className="h-4 w-2 rounded-xs bg-advisor" />
      </span>
      Advisor Ledger
    </span>
  );
}
