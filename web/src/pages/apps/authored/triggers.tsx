import { Link } from "@tanstack/react-router";
import { AlarmClock } from "lucide-react";
import { useState } from "react";
import { api, type Item } from "@/api/client";
import { useAll, useWrite } from "@/api/queries";
import { Badge } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Copyable } from "@/ui/copy";
import { Dialog } from "@/ui/dialog";
import { Field, SecretInput } from "@/ui/field";
import { Form, type Values } from "@/ui/form";
import { Card, Facts, Section, Time } from "@/ui/page";
import { Empty, Loaded, Notice } from "@/ui/states";
import { toast } from "@/ui/toast";

export function Triggers({ slug }: { slug: string }) {
  return (
    <Loaded query={useAll("/apps/{slug}/triggers", { slug }, { refetchInterval: 15_000 })}>
      {(all) =>
        all.length === 0 ? (
          <Empty icon={AlarmClock} title="No triggers">
            Add <code>schedules</code> or <code>webhooks</code> to the app, and deploy it.
          </Empty>
        ) : (
          all.map((trigger) => (
            <Trigger key={`${trigger.name} ${trigger.url}`} slug={slug} trigger={trigger} />
          ))
        )
      }
    </Loaded>
  );
}

function Trigger({ slug, trigger }: { slug: string; trigger: Item<"/apps/{slug}/triggers"> }) {
  const { name, tool, schedule, nextAt, lastRun, url, subscribed, problem } = trigger;
  const [isReplacing, setReplacing] = useState(false);
  const secret = useWrite((secret: string | undefined) =>
    api.post("/apps/{slug}/webhooks/{name}/secret", { slug, name, secret }),
  );

  async function replace(values: Values) {
    await secret.mutateAsync(values.text("secret"));
    secret.reset();
    setReplacing(false);
    toast("The secret is replaced.");
  }

  return (
    <Card className="max-w-3xl">
      <Section
        title={name}
        description={
          <>
            {url ? "A webhook" : "A schedule"} that calls <code>{tool}</code>
          </>
        }
        actions={
          url && (
            <>
              <Button busy={secret.isPending} onClick={() => secret.mutate(undefined)}>
                Reveal the secret
              </Button>
              <Button onClick={() => setReplacing(true)}>Replace it</Button>
            </>
          )
        }
      >
        {schedule && (
          <Facts
            facts={{
              When: <code>{schedule.cron}</code>,
              "Time zone": schedule.timezone,
              Next: <Time at={nextAt} />,
              Last: lastRun && (
                <Link to="/runs/$executionId" params={{ executionId: lastRun }} className="link">
                  Open the run
                </Link>
              ),
            }}
          />
        )}
        {url && <Copyable label="address" text={url} />}
        {secret.data && <Copyable label="secret" text={secret.data.secret} />}
        {subscribed != null && (
          <p>
            <Badge
              dot
              text={subscribed ? "Subscribed" : "Not subscribed"}
              tone={subscribed ? "good" : "warn"}
            />
          </p>
        )}
        {problem && <Notice tone="warn">{problem}</Notice>}
        {secret.error && !isReplacing && <Notice tone="bad">{secret.error.message}</Notice>}
      </Section>
      {isReplacing && (
        <Dialog
          title="Replace the secret"
          description="Deliveries that are signed with the old one are refused from now on."
          onClose={() => setReplacing(false)}
        >
          <Form submit="Replace the secret" action={replace} onCancel={() => setReplacing(false)}>
            <Field label="Secret" hint="The one that the service gave you">
              <SecretInput name="secret" minLength={16} required />
            </Field>
          </Form>
        </Dialog>
      )}
    </Card>
  );
}
