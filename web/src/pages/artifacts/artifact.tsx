import { useNavigate, useParams } from "@tanstack/react-router";
import { Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { useRead } from "@/api/queries";
import { Button } from "@/ui/button";
import { confirm } from "@/ui/confirm";
import { Dialog } from "@/ui/dialog";
import { Field, Input, Textarea } from "@/ui/field";
import { Form, type Values } from "@/ui/form";
import { Page } from "@/ui/page";
import { Loaded } from "@/ui/states";
import { Frame } from "./frame";

export default function Artifact() {
  const { id } = useParams({ from: "/signed-in/shell/artifacts/$id" });
  const query = useRead("/artifacts/{id}", { id });
  const [isEditing, setEditing] = useState(false);
  const navigate = useNavigate();
  const artifact = query.data;

  const remove = () =>
    confirm({
      title: `Delete ${artifact?.title}?`,
      consequence: "Its link stops working. This cannot be undone.",
      verb: "Delete the artifact",
      async action() {
        await api.delete("/artifacts/{id}", { id });
        await navigate({ to: "/artifacts" });
        return "The artifact is deleted.";
      },
    });

  async function save(values: Values) {
    // Saving its code gives it the saver's toolkits, so a new title alone leaves that as it is.
    const jsx = values.exact("jsx").replaceAll("\r\n", "\n");
    const isSame = jsx === artifact?.jsx.replaceAll("\r\n", "\n");
    await api.patch("/artifacts/{id}", {
      id,
      title: values.text("title"),
      jsx: isSame ? undefined : jsx,
    });
    setEditing(false);
  }

  return (
    <Page
      title={artifact?.title ?? "Artifact"}
      back={{ to: "/artifacts", title: "Artifacts" }}
      description={artifact?.description}
      actions={
        artifact && (
          <>
            <Button icon={Pencil} onClick={() => setEditing(true)}>
              Edit
            </Button>
            <Button icon={Trash2} variant="caution" onClick={remove}>
              Delete
            </Button>
          </>
        )
      }
    >
      <Loaded query={query}>
        {({ title, jsx }) => (
          <>
            <Frame
              title={title}
              jsx={jsx}
              call={(call) => api.post("/artifacts/{id}/calls", { ...call, id })}
            />
            {isEditing && (
              <Dialog wide title="Edit the artifact" onClose={() => setEditing(false)}>
                <Form submit="Save" action={save} onCancel={() => setEditing(false)}>
                  <Field label="Title">
                    <Input name="title" defaultValue={title} required />
                  </Field>
                  <Field label="JSX">
                    <Textarea name="jsx" rows={16} defaultValue={jsx} required />
                  </Field>
                </Form>
              </Dialog>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
