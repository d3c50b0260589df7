interface Context {
  request: Request;
  env: { WORKER: { fetch(request: Request): Promise<Response> } };
}

/**
 * Forwards the paths that `_routes.json` lists. The request keeps its URL, so cookies, links and
 * OAuth metadata all name the Pages origin.
 */
export const onRequest = ({ request, env }: Context) => env.WORKER.fetch(request);
