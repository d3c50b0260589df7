import { Link } from "@tanstack/react-router";
import { useAll, useRead } from "@/api/queries";
import { count } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { PendingCalls } from "../approvals/pending";
import { OUTCOMES, statusOf } from "../labels";

const CALLS_SHOWN = 8;

/** A run of a turn: which tools it called, and none of their arguments or results. */
export function Activity({ executionId, isOver }: { executionId: string; isOver: boolean }) {
  const { data: run, error } = useRead(
    "/runs/{executionId}",
    { executionId },
    { refetchInterval: ({ state }) => state.data?.status === "running" && 1000 },
  );
  const approvals = useAll("/approvals", { executionId }, { enabled: !isOver }).data;
  const calls = run?.calls ?? [];
  return (
    <div role="group" aria-label="Activity" className="min-w-0 divide-y rounded-lg border">
      <div className="grid grid-cols-1 gap-1.5 px-3 py-2">
        <div className="flex items-center gap-2.5">
          {run && <Badge dot {...statusOf(run)} />}
          <span className="grow text-muted">
            {run ? count(calls.length, "call") : error ? "This run cannot be shown." : "A program"}
          </span>
          <Link to="/runs/$executionId" params={{ executionId }} className="link text-xs">
            Open the run
          </Link>
        </div>
        {calls.slice(0, CALLS_SHOWN).map(({ id, address, outcome }) => (
          <div key={id} className="flex items-center justify-between gap-3">
            <code className="truncate">{address}</code>
            <Badge {...OUTCOMES[outcome]} />
          </div>
        ))}
        {calls.length > CALLS_SHOWN && (
          <p className="text-xs text-muted">and {calls.length - CALLS_SHOWN} more</p>
        )}
      </div>
      {!isOver && !!approvals?.length && <PendingCalls inline approvals={approvals} />}
    </div>
  );
}
