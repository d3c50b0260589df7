import { Copy, Download, Rocket } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "@tanstack/react-router";
import { api } from "@/api/client";
import { useRead, useWrite } from "@/api/queries";
import { useSession } from "@/api/session";
import { download } from "@/lib/links";
import { saved } from "@/lib/saved";
import { Button } from "@/ui/button";
import { confirm } from "@/ui/confirm";
import { Dialog } from "@/ui/dialog";
import { Field, Input } from "@/ui/field";
import { Form, type Values } from "@/ui/form";
import { Facts } from "@/ui/page";
import { Loaded, Notice } from "@/ui/states";
import { toast } from "@/ui/toast";
import { ScopeField, scopeOf } from "../../choices";
import type { App } from "../apps";
import { describeUnlinked } from "../settings";
import { FilesEditor, type Files } from "./files";

export function CodeTab({ app }: { app: App }) {
  const { slug, version } = app;
  const query = useRead(
    "/apps/{slug}/versions/{version}/files",
    { slug, version },
    { staleTime: Infinity },
  );
  return (
    <Loaded query={query} rows={8}>
      {({ files, dependencies, copiedFrom }) => (
        <>
          <Workbench key={version} app={app} deployed={files} />
          <Facts
            facts={{
              Packages: dependencies.map(({ name, version }) => `${name}@${version}`).join(", "),
              "Copied from": copiedFrom?.slug,
            }}
          />
        </>
      )}
    </Loaded>
  );
}

function Workbench({ app, deployed }: { app: App; deployed: Files }) {
  const { slug } = app;
  const { manages } = useSession();
  // Edits outlive a change of tab, and a deploy from elsewhere.
  const kept = saved("sessionStorage", `files of ${slug} ${app.createdAt}`);
  const [edited, setEdited] = useState(() => JSON.parse(kept.get() || "null") as Files | null);
  const [resets, setResets] = useState(0);
  const [isCopying, setCopying] = useState(false);
  const files = edited ?? deployed;
  const edit = (next: Files | null) => (setEdited(next), kept.set(JSON.stringify(next)));

  const deploy = useWrite(async (draft: boolean) => {
    const { number, unlinked } = await api.post("/apps/{slug}/versions", { slug, files, draft });
    if (!draft) edit(null);
    toast(
      draft
        ? `Version ${number} is a draft. Call it as \`tools["${slug}@${number}"]\`.`
        : `Version ${number} is in use.${describeUnlinked(unlinked)}`,
    );
  });
  const discard = () =>
    confirm({
      title: "Discard your edits?",
      consequence: "The editor goes back to the active version.",
      verb: "Discard the edits",
      action: async () => (edit(null), setResets(resets + 1), "The edits are discarded."),
    });
  const press = (draft: boolean) => ({
    busy: deploy.isPending && deploy.variables === draft,
    onClick: () => deploy.isPending || deploy.mutate(draft),
  });

  return (
    <>
      <div className="flex flex-wrap gap-2">
        {manages(app) && (
          <>
            <Button variant="primary" icon={Rocket} {...press(false)}>
              Deploy
            </Button>
            <Button {...press(true)}>Save as a draft</Button>
          </>
        )}
        {edited && (
          <Button variant="ghost" onClick={discard}>
            Discard the edits
          </Button>
        )}
        <Button icon={Copy} className="sm:ml-auto" onClick={() => setCopying(true)}>
          Copy the app
        </Button>
        <Button
          icon={Download}
          onClick={() => download(`${slug}.json`, new Blob([JSON.stringify({ files }, null, 2)]))}
        >
          Download
        </Button>
      </div>
      {deploy.error && <Notice tone="bad">{deploy.error.message}</Notice>}
      <FilesEditor key={resets} files={files} onChange={edit} />
      {isCopying && <CopyApp slug={slug} onClose={() => setCopying(false)} />}
    </>
  );
}

function CopyApp({ slug, onClose }: { slug: string; onClose(): void }) {
  const navigate = useNavigate();
  async function copy(values: Values) {
    const made = await api.post("/apps/{slug}/copy", {
      slug,
      to: values.text("to"),
      scope: scopeOf(values),
    });
    await navigate({ to: "/apps/$slug", params: { slug: made.slug } });
  }
  return (
    <Dialog
      title="Copy the app"
      description="The copy has the active version's files, and no accounts or data."
      onClose={onClose}
    >
      <Form submit="Make the copy" action={copy} onCancel={onClose}>
        <Field label="Slug">
          <Input code name="to" defaultValue={`${slug}-copy`} required />
        </Field>
        <ScopeField label="Who can use it" />
      </Form>
    </Dialog>
  );
}
