import { Link, type LinkProps } from "@tanstack/react-router";
import { ChevronRight } from "lucide-react";
import { useAll, useRead } from "@/api/queries";
import { cn } from "@/lib/cn";
import { count } from "@/lib/format";
import { Message } from "@/ui/states";
import { isDead } from "../labels";

interface Matter {
  text: string;
  verb: string;
  dot: string;
  link: LinkProps;
}

const MOST_OF_A_KIND = 3;

/** What waits for a person. */
export function Attention() {
  const pending = useRead("/approvals", { limit: 1 }).data?.total ?? 0;
  const dead = useAll("/accounts").data?.filter(isDead) ?? [];
  const drifted = useAll("/apps").data?.filter((app) => app.pendingVersion) ?? [];
  const suspended = useAll("/automations").data?.filter((it) => it.status === "suspended") ?? [];
  const approvals: Matter = {
    text: `${count(pending, "call waits", "calls wait")} for approval.`,
    verb: "Review",
    dot: "bg-solid",
    link: { to: "/approvals" },
  };
  const matters = [
    ...(pending > 0 ? [approvals] : []),
    ...dead.slice(0, MOST_OF_A_KIND).map(({ id, name, apps }): Matter => ({
      text: `The account \`${name}\`${apps[0] ? ` of \`${apps[0]}\`` : ""} has stopped working.`,
      verb: "Reconnect",
      dot: "bg-danger",
      link: { to: "/accounts/$id", params: { id } },
    })),
    ...suspended.slice(0, MOST_OF_A_KIND).map(({ id, name }): Matter => ({
      text: `The automation “${name}” is suspended.`,
      verb: "Look",
      dot: "bg-danger",
      link: { to: "/automations/$id", params: { id } },
    })),
    ...drifted.slice(0, MOST_OF_A_KIND).map(({ slug }): Matter => ({
      text: `The source of \`${slug}\` has changed.`,
      verb: "Compare",
      dot: "bg-warn",
      link: { to: "/apps/$slug", params: { slug }, search: { tab: "versions" } },
    })),
  ];
  if (matters.length === 0) return null;
  return (
    <ul aria-label="Waiting for you" className="divide-y overflow-hidden rounded-lg border">
      {matters.map(({ text, verb, dot, link }, at) => (
        <li key={at} data-row>
          <Link
            {...link}
            className="flex items-center gap-3 py-2.5 pr-3 pl-4 -outline-offset-2 hover:bg-subtle"
          >
            <span className={cn("size-2 shrink-0 rounded-full", dot)} />
            <span className="min-w-0 grow">
              <Message text={text} />
            </span>
            <span className="flex items-center gap-0.5 font-medium text-accent">
              {verb}
              <ChevronRight className="size-3.5" />
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}
