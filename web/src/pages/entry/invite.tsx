import { useQuery } from "@tanstack/react-query";
import { useLocation } from "@tanstack/react-router";
import { useState } from "react";
import { api, type Input } from "@/api/client";
import { findSession } from "@/api/session";
import { openWorkspace } from "@/api/workspace";
import { AnchorButton, Button } from "@/ui/button";
import { Form, WIDE } from "@/ui/form";
import { Loading, Notice } from "@/ui/states";
import { Frame } from "./frame";
import { NewUserFields, PasswordForm, Providers } from "./ways";

export default function Invite() {
  const token = useLocation({ select: ({ hash }) => hash });
  const [isKnown, setKnown] = useState(false);
  const { data, error, refetch } = useQuery({
    queryKey: ["invitation", token],
    queryFn: () => Promise.all([api.post("/join/preview", { token }), findSession()]),
    staleTime: Infinity,
  });

  if (!data) {
    return (
      <Frame title={error ? "This invitation does not work" : "Opening the invitation"}>
        {error ? <Notice tone="bad">{error.message}</Notice> : <Loading rows={3} />}
        {error && (
          <AnchorButton href="/" size="large">
            Go to the dashboard
          </AnchorButton>
        )}
      </Frame>
    );
  }

  const [{ workspace, role, invitedBy }, session] = data;
  const join = async (user?: Input<"post", "/join">["user"]) =>
    openWorkspace((await api.post("/join", { token, user })).workspace);
  return (
    <Frame
      title={`Join ${workspace.name}`}
      description={`${invitedBy} invited you as ${role === "member" ? "a" : "an"} ${role}.`}
      footer={session && `You are signed in as ${session.user.email ?? session.user.name}.`}
    >
      {session ? (
        <Form submit="Join" button={WIDE} action={() => join()} />
      ) : (
        <>
          <Providers invitation={token} />
          {isKnown ? (
            <PasswordForm onSignedIn={() => void refetch()} />
          ) : (
            <Form
              submit="Join"
              button={WIDE}
              action={(values) =>
                join({
                  name: values.text("name"),
                  email: values.text("email"),
                  password: values.exact("password"),
                })
              }
            >
              <NewUserFields />
            </Form>
          )}
          <Button variant="ghost" onClick={() => setKnown(!isKnown)}>
            {isKnown ? "I am new here" : "I already have a password here"}
          </Button>
        </>
      )}
    </Frame>
  );
}
