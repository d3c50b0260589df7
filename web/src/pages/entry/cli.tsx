// Signs the command line in. sdk/cli/src/login.ts is the other side.

import { api } from "@/api/client";
import { useSession } from "@/api/session";
import { useQueryString } from "@/lib/hooks";
import { Form, WIDE } from "@/ui/form";
import { Notice } from "@/ui/states";
import { Frame } from "./frame";

const RSA = { name: "RSA-OAEP", hash: "SHA-256" };

export default function Cli() {
  const [{ port = "", computer = "", key = "" }] = useQueryString();
  const { workspace, user } = useSession();

  async function allow() {
    const spki = Uint8Array.from(atob(key), (it) => it.charCodeAt(0));
    const lock = await crypto.subtle.importKey("spki", spki, RSA, false, ["encrypt"]);
    const name = `Command line on ${computer.slice(0, 60)}`;
    const { token } = await api.post("/keys", { name, role: "admin" });
    const sealed = await crypto.subtle.encrypt(RSA, lock, new TextEncoder().encode(token));
    const query = new URLSearchParams({
      key: btoa(String.fromCharCode(...new Uint8Array(sealed))),
    });
    location.assign(`http://127.0.0.1:${port}/?${query}`);
  }

  return (
    <Frame
      title="Sign the command line in?"
      description={`A program on this computer gets a key that acts as you in ${workspace.name}, and can approve calls. Allow it only if you have just run executor-edge login.`}
      footer={`Signed in as ${user.email ?? user.name}. You can revoke the key at any time, under Keys and clients.`}
    >
      {/^\d{1,5}$/.test(port) && key ? (
        <Form submit="Allow" button={WIDE} action={allow} />
      ) : (
        <Notice tone="bad">This link is not whole. Run `executor-edge login` again.</Notice>
      )}
    </Frame>
  );
}
