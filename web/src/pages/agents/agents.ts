import { useAll } from "@/api/queries";

/** No event tells of a credential's first use, so a page that waits for one asks now and then. */
export const WATCHING = { refetchInterval: 4000 };

/** The agent keys and signed-in clients that have been used, the most recent first. */
export function useConnectedAgents(tuning?: typeof WATCHING) {
  const keys = useAll("/keys", {}, tuning).data;
  const grants = useAll("/grants", {}, tuning).data;
  if (!keys || !grants) return undefined;
  return [
    ...keys.flatMap(({ id, name, role, lastUsedAt }) =>
      role === "agent" && lastUsedAt ? [{ id, name, at: lastUsedAt }] : [],
    ),
    ...grants.map(({ id, clientName, createdAt, lastUsedAt }) => ({
      id,
      name: clientName,
      at: lastUsedAt ?? createdAt,
    })),
  ].sort((a, b) => b.at - a.at);
}
