import { useNavigate, useParams } from "@tanstack/react-router";
import { Ban, Ellipsis, Pause, Pencil, Play, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { useAction, useRead } from "@/api/queries";
import { useSession } from "@/api/session";
import { dateTime } from "@/lib/format";
import { useQueryString } from "@/lib/hooks";
import { Badge } from "@/ui/badge";
import { Button, IconButton } from "@/ui/button";
import { confirm } from "@/ui/confirm";
import { Select } from "@/ui/field";
import { Menu, MenuItem } from "@/ui/menu";
import { Page, Section } from "@/ui/page";
import { Loaded, Notice } from "@/ui/states";
import { offsetOf } from "@/ui/table";
import { Approve, BriefCard } from "./brief";
import { EditBrief } from "./edit";
import { History } from "./history";
import { STANDINGS, type Automation } from "./labels";

export default function AutomationPage() {
  const { id } = useParams({ from: "/signed-in/shell/automations/$id" });
  const [search] = useQueryString();
  const query = useRead(
    "/automations/{id}",
    { id, version: offsetOf(search.version) },
    { refetchInterval: 30_000 },
  );
  const automation = query.data;
  return (
    <Page
      title={automation?.name ?? "Automation"}
      back={{ to: "/automations", title: "Automations" }}
      badge={automation && <Badge dot {...STANDINGS[automation.status]} />}
      description={automation?.nextAt && `Runs next on ${dateTime(automation.nextAt)}`}
      actions={automation && <Actions automation={automation} />}
    >
      <Loaded query={query}>{(automation) => <Details automation={automation} />}</Loaded>
    </Page>
  );
}

function Details({ automation }: { automation: Automation }) {
  const { status, reason, note, review, version, latestVersion, approvedVersion } = automation;
  const [, change] = useQueryString();
  const waits = version === latestVersion && version !== approvedVersion && status !== "cancelled";
  const versions = (
    <Select
      aria-label="Version"
      value={version}
      onChange={({ target }) =>
        change({ version: Number(target.value) === latestVersion ? undefined : target.value })
      }
    >
      {Array.from({ length: latestVersion }, (_, at) => latestVersion - at).map((number) => (
        <option key={number} value={number}>
          Version {number}
          {number === approvedVersion && ", in use"}
        </option>
      ))}
    </Select>
  );
  return (
    <>
      {reason && (
        <Notice tone="bad">{`${reason}\nMend its accounts and resume it, or edit it and approve the new version.`}</Notice>
      )}
      {[note, ...review.warnings].map(
        (text) =>
          text && (
            <Notice key={text} tone="warn">
              {text}
            </Notice>
          ),
      )}
      <div className="grid grid-cols-1 items-start gap-5 lg:grid-cols-2">
        <Section title="Brief" actions={latestVersion > 1 && versions}>
          <BriefCard automation={automation} />
        </Section>
        <div className="grid grid-cols-1 gap-5">
          {waits && <Approve key={version} automation={automation} />}
          {approvedVersion != null && <History automation={automation} />}
        </div>
      </div>
    </>
  );
}

function Actions({ automation: { id, status, owner, brief } }: { automation: Automation }) {
  const { workspace } = useSession();
  const navigate = useNavigate();
  const [isEditing, setEditing] = useState(false);
  const act = useAction(async (verb: "run" | "pause" | "resume") => {
    await api.post(`/automations/{id}/${verb}`, { id });
    return { run: "A run has started.", pause: "It is paused.", resume: "It is active." }[verb];
  });
  const does = (verb: "run" | "pause" | "resume") => ({
    busy: act.isPending && act.variables === verb,
    onClick: () => act.mutate(verb),
  });
  const cancel = () =>
    confirm({
      title: "Cancel this automation?",
      consequence: "It never runs again, and a run that is under way is cancelled.",
      verb: "Cancel the automation",
      action: () => api.post("/automations/{id}/cancel", { id }).then(() => "It is cancelled."),
    });
  const remove = () =>
    confirm({
      title: "Delete this automation?",
      consequence: "All its versions are lost. Its runs stay in the history.",
      verb: "Delete the automation",
      async action() {
        await api.delete("/automations/{id}", { id });
        await navigate({ to: "/automations" });
        return "The automation is deleted.";
      },
    });
  return (
    <>
      {(status === "active" || status === "paused") && (
        <Button icon={Play} {...does("run")}>
          Run now
        </Button>
      )}
      {status === "active" && (
        <Button icon={Pause} {...does("pause")}>
          Pause
        </Button>
      )}
      {(status === "paused" || status === "suspended") && (
        <Button {...does("resume")}>Resume</Button>
      )}
      {status !== "cancelled" && owner === workspace.member && (
        <Button icon={Pencil} onClick={() => setEditing(true)}>
          Edit
        </Button>
      )}
      <Menu trigger={<IconButton label="More" icon={Ellipsis} />}>
        {status !== "cancelled" && (
          <MenuItem icon={Ban} onSelect={cancel}>
            Cancel
          </MenuItem>
        )}
        <MenuItem icon={Trash2} onSelect={remove}>
          Delete
        </MenuItem>
      </Menu>
      {isEditing && (
        <EditBrief
          brief={brief}
          onClose={() => setEditing(false)}
          save={(brief) =>
            api.patch("/automations/{id}", { id, brief }).then(() => navigate({ to: "." }))
          }
        />
      )}
    </>
  );
}
