// Runs inside workerd, under scripts/serve only.
//
// Cloudflare routes between static assets and the Worker before either runs. Miniflare does so
// with two more Workers in front of every request. This makes the same choice in the Worker's own
// isolate, so that /mcp and /api take no extra hop.

/** @typedef {{ fetch(request: Request): Promise<Response> }} Fetcher */
/** @typedef {Fetcher & { scheduled(event: unknown): Promise<void> }} Entrypoint */
/** @typedef {{ DASHBOARD: Fetcher }} Env */

/**
 * @param {new (context: unknown, env: Env) => Entrypoint} Worker
 * @param {string[]} workerPaths `run_worker_first`: whole paths, or prefixes that end in `*`.
 */
export function withAssets(Worker, workerPaths) {
  /** @param {string} path */
  const isWorkers = (path) =>
    workerPaths.some((own) =>
      own.endsWith("*") ? path.startsWith(own.slice(0, -1)) : path === own,
    );

  return {
    /** @type {(request: Request, env: Env, context: unknown) => Promise<Response>} */
    fetch(request, env, context) {
      const { pathname } = new URL(request.url);
      return (isWorkers(pathname) ? new Worker(context, env) : env.DASHBOARD).fetch(request);
    },
    /** @type {(event: unknown, env: Env, context: unknown) => Promise<void>} */
    scheduled: (event, env, context) => new Worker(context, env).scheduled(event),
  };
}
