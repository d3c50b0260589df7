import { api } from "@/api/client";
import { useRead } from "@/api/queries";
import { isObject } from "@/lib/json";
import { Dialog } from "@/ui/dialog";
import { Form } from "@/ui/form";
import { Loaded } from "@/ui/states";
import { toast } from "@/ui/toast";
import { RuleList } from "../policies/explanation";
import type { Approval } from "./pending";

export function AlwaysAllow({ approval, onClose }: { approval: Approval; onClose(): void }) {
  const { id, address, account, args } = approval;
  const tool = useRead("/tools/{address}", { address, account: account ?? undefined });

  async function allow() {
    // Of two rules with one pattern the stricter wins, so such a rule is changed, not joined.
    const same = tool.data?.policy.rules
      .map(({ rule }) => rule)
      .find(
        (rule) =>
          rule.pattern === address && rule.scope === "org" && !rule.account && !rule.condition,
      );
    if (same) await api.patch("/policies/{id}", { id: same.id, action: "allow" });
    else await api.post("/policies", { pattern: address, action: "allow" });
    await api.post("/approvals/{id}", { id, decision: "accept" });
    const { action, reason } = await api.post("/policy-explanation", {
      address,
      account,
      args: isObject(args) ? args : {},
    });
    if (action === "allow") toast(`Approved. \`${address}\` no longer needs approval.`);
    else
      toast(
        `Approved, but the next call will be held too. ${reason} Change that under Policies.`,
        "bad",
      );
    onClose();
  }

  return (
    <Dialog
      title="Always allow this tool?"
      description={
        <>
          This approves the call, and adds a rule that lets every agent in the workspace call{" "}
          <code className="text-ink">{address}</code> without asking.
        </>
      }
      onClose={onClose}
    >
      <Loaded query={tool} rows={1}>
        {({ policy }) => (
          <Form submit="Approve and always allow" action={allow} onCancel={onClose}>
            {policy.rules.length > 0 && (
              <>
                <p>
                  These rules cover it now. The new one outranks those with a wider pattern,
                  whatever their conditions.
                </p>
                <RuleList rules={policy.rules} />
              </>
            )}
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}
