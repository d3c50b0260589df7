import { useNavigate } from "@tanstack/react-router";
import { CalendarClock } from "lucide-react";
import { useState } from "react";
import { api } from "@/api/client";
import { Button } from "@/ui/button";
import { Dialog } from "@/ui/dialog";
import { Field, Input } from "@/ui/field";
import { Form, type Values } from "@/ui/form";
import { ScheduleFields, scheduleOf } from "./schedule";

export function ScheduleButton({ executionId }: { executionId: string }) {
  const [isOpen, setOpen] = useState(false);
  const navigate = useNavigate();
  const close = () => setOpen(false);
  async function draft(values: Values) {
    const { id } = await api.post("/runs/{executionId}/automation", {
      executionId,
      name: values.text("name"),
      schedule: scheduleOf(values),
    });
    await navigate({ to: "/automations/$id", params: { id } });
  }
  return (
    <>
      <Button icon={CalendarClock} onClick={() => setOpen(true)}>
        Schedule this run
      </Button>
      {isOpen && (
        <Dialog
          title="Schedule this run"
          description="It may call only the tools and accounts that this run used. You review it next."
          onClose={close}
        >
          <Form submit="Make a draft" onCancel={close} action={draft}>
            <Field label="Name">
              <Input name="name" required />
            </Field>
            <ScheduleFields />
          </Form>
        </Dialog>
      )}
    </>
  );
}
