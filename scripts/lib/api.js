import { Failure } from "./commands.js";

/**
 * A client of an installation's HTTP API. Paths are relative to /api/v1.
 * @param {string} origin
 * @param {string | undefined} token
 */
export function apiClient(origin, token) {
  /**
   * @param {string} method
   * @param {string} path
   * @param {unknown} [body]
   */
  async function request(method, path, body) {
    const headers = new Headers();
    if (token) headers.set("authorization", `Bearer ${token}`);
    if (body !== undefined) headers.set("content-type", "application/json");
    const response = await fetch(`${origin}/api/v1${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text && response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      headers: response.headers,
      body: isJson ? JSON.parse(text) : text,
    };
  }

  /**
   * @param {string} method
   * @returns {(path: string, body?: unknown) => Promise<any>} the answer's body; throws unless 2xx
   */
  const succeeding = (method) => async (path, body) => {
    const answer = await request(method, path, body);
    if (answer.status < 300) return answer.body;
    throw new Failure(
      `${method} ${path} answered ${answer.status}: ${JSON.stringify(answer.body)}`,
    );
  };

  return {
    request,
    get: succeeding("GET"),
    post: succeeding("POST"),
    put: succeeding("PUT"),
    patch: succeeding("PATCH"),
    delete: succeeding("DELETE"),
  };
}

/** @typedef {ReturnType<typeof apiClient>} Api */
