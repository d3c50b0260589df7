// An OAuth client of our server, which sends each request as a test spells it.

import { createHash, randomBytes } from "node:crypto";
import { Visitor } from "../support/people.js";

export const CALLBACK = "http://localhost/cb";

const encode = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));

async function read(response) {
  return { status: response.status, headers: response.headers, ...(await response.json()) };
}

export async function register(edge, metadata, visitor = new Visitor(edge)) {
  const body = JSON.stringify({
    client_name: "Editor",
    redirect_uris: [CALLBACK],
    token_endpoint_auth_method: "none",
    ...metadata,
  });
  const headers = { "content-type": "application/json" };
  return read(await visitor.fetch("/oauth/register", { method: "POST", headers, body }));
}

export class OAuthClient {
  verifier = randomBytes(32).toString("base64url");

  constructor(edge, id, redirect = CALLBACK) {
    Object.assign(this, { edge, id, redirect });
  }

  static async registered(edge, metadata) {
    return new OAuthClient(edge, (await register(edge, metadata)).client_id);
  }

  authorize(params) {
    const query = encode({
      response_type: "code",
      client_id: this.id,
      redirect_uri: this.redirect,
      code_challenge: createHash("sha256").update(this.verifier).digest("base64url"),
      code_challenge_method: "S256",
      resource: `${this.edge.url}/mcp`,
      state: "st&te",
      ...params,
    });
    return new Visitor(this.edge).fetch(`/oauth/authorize?${query}`);
  }

  /** The API path of a new request for consent. */
  async ask(params) {
    const response = await this.authorize(params);
    const request = /^\/consent\?request=(.+)/.exec(response.headers.get("location"))?.[1];
    if (!request) throw new Error(`No consent page: ${response.status} ${await response.text()}`);
    return `/consents/${request}`;
  }

  /** Where the browser goes once `person`, an API client, has answered. */
  async consent(person, choice, params) {
    const answer = await person.post(await this.ask(params), { decision: "accept", ...choice });
    return new URL(answer.redirect);
  }

  async send(path, fields, headers) {
    const body = encode({ client_id: this.id, ...fields });
    return read(await fetch(this.edge.url + path, { method: "POST", headers, body }));
  }

  exchange(callback, fields, headers) {
    const form = {
      grant_type: "authorization_code",
      code: callback.searchParams.get("code"),
      code_verifier: this.verifier,
      redirect_uri: this.redirect,
    };
    return this.send("/oauth/token", { ...form, ...fields }, headers);
  }

  refresh({ refresh_token }, fields) {
    return this.send("/oauth/token", { grant_type: "refresh_token", refresh_token, ...fields });
  }

  async connect(person, choice, params) {
    return this.exchange(await this.consent(person, choice, params));
  }
}

/** Whether the MCP endpoint takes a token. */
export async function isAccepted(edge, token) {
  const response = await fetch(`${edge.url}/mcp`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
  });
  if (![200, 401].includes(response.status)) throw new Error(await response.text());
  return response.ok;
}
