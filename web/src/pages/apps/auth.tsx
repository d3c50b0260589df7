import { useState } from "react";
import type { Input as ApiInput } from "@/api/client";
import { words } from "@/lib/format";
import { keysOf, oneOf } from "@/lib/hooks";
import { Field, Input, Select } from "@/ui/field";
import type { Values } from "@/ui/form";

type Auth = NonNullable<ApiInput<"post", "/apps">["auth"]>;

const TYPES = {
  none: "None",
  bearer: "Bearer token",
  header: "Key in a header",
  headers: "Keys in several headers",
  query: "Key in the query",
  cookie: "Key in a cookie",
  basic: "Username and password",
  oauth2: "OAuth 2",
} satisfies Record<Auth["type"], string>;

export const AS_DECLARED = "declared";

/** Overrides what a source says about authentication. */
export function AuthFields({ canKeep }: { canKeep?: boolean }) {
  const [type, setType] = useState(canKeep ? "" : AS_DECLARED);
  return (
    <>
      <Field label="Authentication">
        <Select name="auth" value={type} onChange={(event) => setType(event.target.value)}>
          {canKeep && <option value="">Keep it as it is</option>}
          <option value={AS_DECLARED}>As the source declares</option>
          {Object.entries(TYPES).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </Select>
      </Field>
      {["header", "headers", "query", "cookie"].includes(type) && (
        <Field label={type === "headers" ? "Their names" : "Its name"}>
          <Input
            code
            name="authName"
            placeholder={type === "headers" ? "X-Api-Key, X-Account" : "X-Api-Key"}
            required
          />
        </Field>
      )}
      {type === "oauth2" && (
        <>
          <Field
            label="Authorization URL"
            optional
            hint="With no addresses, they are discovered from the app's own."
          >
            <Input code name="authorizationUrl" type="url" />
          </Field>
          <Field label="Token URL" optional>
            <Input code name="tokenUrl" type="url" />
          </Field>
          <Field label="Scopes" optional>
            <Input code name="scopes" />
          </Field>
        </>
      )}
    </>
  );
}

export function authOf(values: Values): Auth | undefined {
  const type = oneOf(keysOf(TYPES), values.text("auth"));
  const name = values.text("authName");
  switch (type) {
    case undefined:
      return undefined;
    case "header":
    case "query":
    case "cookie":
      return { type, name };
    case "headers":
      return { type, names: words(name) };
    case "oauth2":
      return {
        type,
        authorizationUrl: values.optional("authorizationUrl"),
        tokenUrl: values.optional("tokenUrl"),
        scopes: values.text("scopes") ? words(values.text("scopes")) : undefined,
      };
    default:
      return { type };
  }
}
