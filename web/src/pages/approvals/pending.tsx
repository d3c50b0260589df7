import { Check, ExternalLink } from "lucide-react";
import { useState, type MouseEvent } from "react";
import { api, type Item } from "@/api/client";
import { useAction } from "@/api/queries";
import { useSession } from "@/api/session";
import { count } from "@/lib/format";
import { webUrl } from "@/lib/links";
import { Badge } from "@/ui/badge";
import { AnchorButton, Button } from "@/ui/button";
import { Json } from "@/ui/code";
import { confirm } from "@/ui/confirm";
import { Time } from "@/ui/page";
import { Notice } from "@/ui/states";
import { ACTIONS, appOf } from "../labels";
import { ArgumentsForm } from "../tools/arguments";
import { AlwaysAllow } from "./always";

export type Approval = Item<"/approvals">;
type Decision = "accept" | "decline";

const PAST = { accept: "Approved", decline: "Declined" };

/** The calls that one run waits on. `inline` is for a conversation. */
export function PendingCalls({ approvals, inline }: { approvals: Approval[]; inline?: boolean }) {
  const calls = approvals.filter(({ question }) => !question);
  // It names the calls that are on screen, so one that arrives meanwhile is not decided unseen.
  const decideAll = (decision: Decision) => {
    const ids = calls.map(({ id }) => id);
    const executionId = calls[0]?.executionId ?? "";
    const verb = `${decision === "accept" ? "Approve" : "Decline"} ${count(ids.length, "call")}`;
    confirm({
      title: `${verb}?`,
      consequence:
        decision === "accept"
          ? "They are sent at once, and cannot be taken back."
          : "None is sent, and each throws in the program.",
      verb,
      destructive: decision === "decline",
      async action() {
        await api.post("/runs/{executionId}/approvals", { executionId, ids, decision });
        return `${PAST[decision]} ${count(ids.length, "call")}.`;
      },
    });
  };
  return (
    <div className="divide-y">
      {approvals.map((approval) => (
        <PendingCall key={approval.id} approval={approval} inline={inline} />
      ))}
      {calls.length > 1 && (
        <div className="flex flex-wrap items-center gap-2 p-4 py-3">
          <p className="grow font-medium max-sm:basis-full">
            All {count(calls.length, "call")} above
          </p>
          <Button className="max-sm:grow" onClick={() => decideAll("decline")}>
            Decline all
          </Button>
          <Button className="max-sm:grow" onClick={() => decideAll("accept")}>
            Approve all
          </Button>
        </div>
      )}
    </div>
  );
}

function PendingCall({ approval, inline }: { approval: Approval; inline?: boolean }) {
  const { id, address, account, args, requiresHuman, question } = approval;
  const { isAdmin } = useSession();
  const [isAllowing, setAllowing] = useState(false);
  const decide = useAction(async (decision: Decision) => {
    await api.post("/approvals/{id}", { id, decision });
    return `${PAST[decision]} \`${address}\`.`;
  });
  const choose = (decision: Decision) => ({
    className: "max-sm:min-h-11 max-sm:flex-1",
    busy: decide.isPending && decide.variables === decision,
    // The second half of a double click may land on the next call, which has moved up meanwhile.
    onClick: ({ detail }: MouseEvent) => detail > 1 || decide.isPending || decide.mutate(decision),
  });
  const needsAnswer = !!question?.requestedSchema;

  return (
    <div
      role="group"
      aria-label={address}
      data-row
      tabIndex={-1}
      className="grid grid-cols-1 gap-3 p-4 -outline-offset-2"
    >
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
        <code className="min-w-0 text-sm font-semibold">{address}</code>
        {requiresHuman && <Badge {...ACTIONS.require_human} />}
        <p className="grow text-xs text-muted max-sm:basis-full sm:text-right">
          {account ? (
            <>
              Account <code className="text-ink">{account}</code>
            </>
          ) : (
            "No account"
          )}{" "}
          · expires <Time at={approval.expiresAt} />
        </p>
      </div>
      {/* No height limit: an argument that was scrolled out of sight would be approved unseen. */}
      <Json label="Arguments" value={args} className="max-h-none" />
      {question && <Question approval={approval} question={question} />}
      <div className="flex flex-wrap justify-end gap-2">
        {isAdmin && !inline && !requiresHuman && !question && appOf(address) !== "executor" && (
          <Button
            variant="ghost"
            className="max-sm:order-last max-sm:basis-full sm:mr-auto sm:-ml-3"
            onClick={() => setAllowing(true)}
          >
            Always allow this tool
          </Button>
        )}
        <Button {...choose("decline")}>{inline ? "Deny" : "Decline"}</Button>
        {!needsAnswer && (
          <Button variant="primary" icon={Check} {...choose("accept")}>
            {" "}
            {inline ? "Allow once" : "Approve"}
          </Button>
        )}
      </div>
      {isAllowing && <AlwaysAllow approval={approval} onClose={() => setAllowing(false)} />}
    </div>
  );
}

/** The service asks for something in the middle of the call. */
function Question({
  approval,
  question,
}: {
  approval: Approval;
  question: NonNullable<Approval["question"]>;
}) {
  const { workspace } = useSession();
  const url = webUrl(question.url);
  const answer = (content: Record<string, unknown>) =>
    api.post("/runs/{executionId}/resume", {
      executionId: approval.executionId,
      action: "accept",
      content,
    });
  return (
    <>
      <Notice
        tone="accent"
        action={
          url && (
            <AnchorButton
              size="small"
              icon={ExternalLink}
              href={url}
              target="_blank"
              rel="noreferrer"
            >
              Open {new URL(url).host}
            </AnchorButton>
          )
        }
      >
        {`\`${appOf(approval.address)}\` asks: ${question.message}`}
      </Notice>
      {!!question.requestedSchema &&
        (approval.member === workspace.member ? (
          <ArgumentsForm schema={question.requestedSchema} submit="Answer" action={answer} />
        ) : (
          <p className="text-muted">Only {approval.memberName} can answer.</p>
        ))}
    </>
  );
}
