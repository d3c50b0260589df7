// npm's oidc-provider on loopback. In place of its pages, whoever `person` is signs in at once.

import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { afterAll, beforeAll } from "vitest";

export const CLIENT = { clientId: "edge", clientSecret: "a secret: with + and %" };

export function useIdentityProvider(edge, slug) {
  const server = createServer();
  /** `person` holds the claims, or is null for one who declines. `tamper` may change an answer. */
  const state = { issuer: "", person: null, tamper: undefined };

  async function interact(provider, request, response) {
    const accountId = state.person?.sub;
    if (!accountId) {
      return provider.interactionFinished(request, response, { error: "access_denied" });
    }
    const grant = new provider.Grant({ accountId, clientId: CLIENT.clientId });
    grant.addOIDCScope("openid email profile");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }

  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    state.issuer = `http://127.0.0.1:${server.address().port}`;
    const { privateKey } = await generateKeyPair("RS256", { extractable: true });
    state.privateKey = privateKey;
    const provider = new Provider(state.issuer, {
      clients: [
        {
          client_id: CLIENT.clientId,
          client_secret: CLIENT.clientSecret,
          redirect_uris: [`${edge.url}/oauth/openid/${slug}`],
        },
      ],
      jwks: { keys: [await exportJWK(privateKey)] },
      cookies: { keys: ["for tests"] },
      pkce: { required: () => true },
      claims: { email: ["email", "email_verified"], profile: ["name"] },
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_, accountId) => ({ accountId, claims: () => state.person }),
    });
    provider.use(async (context, next) => {
      await next();
      await state.tamper?.(context);
    });
    const serve = provider.callback();
    server.on("request", (request, response) =>
      request.url.startsWith("/interaction/")
        ? interact(provider, request, response)
        : serve(request, response),
    );
  });
  afterAll(() => server.close().closeAllConnections());
  return state;
}
