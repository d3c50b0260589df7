import { useState } from "react";
import { useAll } from "@/api/queries";
import { Dialog } from "@/ui/dialog";
import { Field, Input, Segments, Select, Textarea } from "@/ui/field";
import { Form, type Values } from "@/ui/form";
import { Disclosure } from "@/ui/page";
import { BUDGETS, budgetsOf, type Brief } from "./labels";
import { ScheduleFields, scheduleOf } from "./schedule";

const KINDS = [
  ["program", "A program"],
  ["goal", "A goal for the model"],
] as const;

const lineOf = (tool: Brief["tools"][number]) =>
  typeof tool === "string"
    ? tool
    : [tool.address, tool.condition?.replaceAll("\n", " ")].filter(Boolean).join(" if ");

function toolOf(line: string) {
  const [, address, condition = null] = /^(\S+)\s+if\s+(.*)$/.exec(line) ?? [];
  return address ? { address, condition } : line;
}

interface EditProps {
  brief?: Brief;
  save(brief: Brief): Promise<unknown>;
  onClose(): void;
}

export function EditBrief({ brief, save, onClose }: EditProps) {
  const [kind, setKind] = useState<"program" | "goal">(brief?.goal == null ? "program" : "goal");
  const before = brief?.destination;
  const [place, setPlace] = useState(
    before?.type === "conversation" ? before.id : (before?.type ?? "history"),
  );
  const conversations = useAll("/conversations").data ?? [];
  const budgets = budgetsOf(kind === "goal");

  async function submit(values: Values) {
    const amounts = budgets
      .filter(values.text, values)
      .map((name) => [name, Number(values.text(name))]);
    await save({
      name: values.text("name"),
      code: values.exact("code") || null,
      goal: values.optional("goal") ?? null,
      instructions: values.optional("instructions") ?? null,
      tools: values
        .text("tools")
        .split(/\s*\n\s*/)
        .filter(Boolean)
        .map(toolOf),
      schedule: scheduleOf(values),
      budget: Object.fromEntries(amounts) as Brief["budget"],
      destination:
        place === "history"
          ? { type: place }
          : place === "webhook"
            ? { type: place, url: values.text("url") }
            : { type: "conversation", id: place },
    });
    onClose();
  }

  return (
    <Dialog
      wide
      title={brief ? "Edit the automation" : "New automation"}
      description="This saves a draft, which runs only once it is approved."
      onClose={onClose}
    >
      <Form submit="Save the draft" onCancel={onClose} action={submit}>
        <Field label="Name">
          <Input name="name" required defaultValue={brief?.name} />
        </Field>
        <Segments<typeof kind> label="Kind" value={kind} onChange={setKind} choices={KINDS} />
        {kind === "program" ? (
          <Field label="Program" hint="What it returns is the output. No model is called.">
            <Textarea name="code" rows={8} required defaultValue={brief?.code ?? ""} />
          </Field>
        ) : (
          <>
            <Field label="Goal">
              <Textarea name="goal" required defaultValue={brief?.goal ?? ""} />
            </Field>
            <Field label="Instructions" optional>
              <Textarea name="instructions" defaultValue={brief?.instructions ?? ""} />
            </Field>
          </>
        )}
        <Field
          label="Tools"
          hint="All that it may call, one to a line. After an address, “if” adds a condition."
        >
          <Textarea
            name="tools"
            placeholder={"shop.stock.list\nshop.stock.adjust if args.body.change <= 10"}
            defaultValue={brief?.tools.map(lineOf).join("\n")}
          />
        </Field>
        <ScheduleFields schedule={brief?.schedule} />
        <Field label="Output goes to">
          <Select value={place} onChange={(event) => setPlace(event.target.value)}>
            <option value="history">The run's history alone</option>
            <option value="webhook">A signed webhook</option>
            {conversations.map(({ id, title }) => (
              <option key={id} value={id}>
                The conversation “{title}”
              </option>
            ))}
          </Select>
        </Field>
        {place === "webhook" && (
          <Field label="Webhook URL">
            <Input
              code
              name="url"
              type="url"
              required
              defaultValue={before?.type === "webhook" ? before.url : ""}
            />
          </Field>
        )}
        <Disclosure title="Budget of each run">
          <div className="grid grid-cols-2 gap-4 sm:grid-cols-4">
            {budgets.map((name) => (
              <Field key={name} label={BUDGETS[name]}>
                <Input
                  name={name}
                  type="number"
                  min={0}
                  step="any"
                  placeholder="Default"
                  defaultValue={brief?.budget?.[name] ?? ""}
                />
              </Field>
            ))}
          </div>
        </Disclosure>
      </Form>
    </Dialog>
  );
}
