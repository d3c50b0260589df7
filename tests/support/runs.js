import { until } from "./until.js";

/** Resumes, deciding nothing, until the run is no longer `running`. */
export async function settle(agent, state) {
  while (state.status === "running") state = await agent.resume(state.executionId);
  return state;
}

/** Watches a run through the HTTP API, which never moves it on, until it has this status. */
export function untilStatus(edge, executionId, status) {
  return until(async () => {
    const run = await edge.api.get(`/runs/${executionId}`);
    return run.status === status && run;
  });
}

/** The outcomes of a run's calls, as `runs.get` gives them. */
export async function outcomes(edge, executionId) {
  return (await edge.api.get(`/runs/${executionId}`)).calls.map(({ outcome }) => outcome);
}

/** What `approvals.list` has for one app. */
export async function pendingApprovals(edge, slug) {
  const { items } = await edge.api.get("/approvals?limit=1000");
  return items.filter(({ address }) => address.startsWith(`${slug}.`));
}
