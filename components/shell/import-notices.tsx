import { DropAnywhere } from "@/components/imports/drop-anywhere";
import { hasFailed } from "@/components/imports/summary";
import { UploadStatus } from "@/components/imports/upload-status";
import { Badge } from "@/components/ui/badge";
import { Link } from "@/components/ui/link";
import { isStoreAway } from "@/lib/errors";
import { counted, dayName } from "@/lib/format";
import type { Answer } from "@/lib/reports";
import type { View } from "./view";

const IMPORTS_CHECKED = 200;

type Imports = Answer<"imports">["imports"];

/** Those that stopped early and were not repeated since, and uploads still arriving. A followed log runs for good. */
const unfinishedIn = (imports: Imports) =>
  imports.filter(({ id, name, status, via }) =>
    status === "interrupted"
      ? !imports.some((later) => later.id > id && later.name === name && later.status === "done" && !hasFailed(later))
      : status === "running" && via === "upload",
  );

function Unfinished({ imports }: { imports: Imports }) {
  const [latest, ...others] = unfinishedIn(imports);
  if (!latest) return null;
  return (
    <p className="notice">
      <Badge tone="warn">These figures may be too low:</Badge> the import of “{latest.name}”{" "}
      {latest.status === "running"
        ? "is still running."
        : "stopped before its end. Import the same logs again to complete it."}{" "}
      {others.length > 0 && `${counted(others.length, "earlier import")} did not finish either. `}
      <Link href={others.length ? "/imports" : `/import?id=${latest.id}`}>
        See the import{others.length > 0 && "s"}
      </Link>
    </p>
  );
}

function whyNoImport(view: View) {
  if (view.canChange) return undefined;
  return view.isSample ? "Leave the sample to import your own logs." : "Only an admin can import logs here.";
}

/** What holds for the whole store: from when it keeps usage, and work on it that has not ended. */
async function StoreNotices({ view }: { view: View }) {
  const { kept_from, unfinished_jobs } = await view.ask("contents");
  return (
    <>
      {unfinished_jobs.map(({ name, error }) => (
        <p key={name} className="notice">
          <Badge tone={error ? "bad" : "warn"}>These figures may still change:</Badge>{" "}
          {error ? `${name} could not finish, and will be tried again. ${error}` : `${name} has not finished yet.`}
        </p>
      ))}
      {kept_from && (
        <p className="-mt-3 text-[13px] text-muted">
          Usage is kept from {dayName(kept_from, true)}. Older conversations have been deleted.
        </p>
      )}
    </>
  );
}

/** What every page says about imports: this tab's upload and, above figures, whatever leaves them short. */
export async function ImportNotices({ view, hasFigures }: { view: View; hasFigures?: boolean }) {
  const asked = view.isLimited
    ? view.ask("contents").then(() => ({ imports: [] }))
    : view.ask("imports", { data: "ledger", limit: IMPORTS_CHECKED });
  // While the store is away, the page itself says so.
  const answer = await asked.catch((error) => (isStoreAway(error) ? undefined : Promise.reject(error)));
  const imports = answer?.imports ?? [];
  return (
    <>
      {answer && hasFigures && !view.isSample && <StoreNotices view={view} />}
      <DropAnywhere refusal={whyNoImport(view)} />
      <UploadStatus importIds={imports.map(({ id }) => id)} />
      {hasFigures && !view.isSample && <Unfinished imports={imports} />}
    </>
  );
}
