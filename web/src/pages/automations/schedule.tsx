import { useId } from "react";
import { Field, Input } from "@/ui/field";
import type { Values } from "@/ui/form";
import type { Brief } from "./labels";

export function ScheduleFields({ schedule }: { schedule?: Brief["schedule"] }) {
  const zones = useId();
  return (
    <div className="grid gap-4 sm:grid-cols-2">
      <Field label="Schedule" optional hint="Cron: minute, hour, day, month, weekday.">
        <Input code name="cron" placeholder="0 9 * * MON-FRI" defaultValue={schedule?.cron} />
      </Field>
      <Field label="Time zone">
        <Input
          name="timezone"
          list={zones}
          defaultValue={schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
        />
      </Field>
      <datalist id={zones}>
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </div>
  );
}

export function scheduleOf(values: Values) {
  const cron = values.optional("cron");
  return cron ? { cron, timezone: values.optional("timezone") ?? "UTC" } : null;
}
