export { corpus } from "./corpus.js";
export { startEdge, useEdge } from "./edge.js";
export { addNotes } from "./notes.js";
export { outcomes, pendingApprovals, settle, untilStatus } from "./runs.js";
export { describeApi, faults, gate, json, startUpstream, useUpstream } from "./upstream.js";
export { until } from "./until.js";
