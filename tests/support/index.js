export { corpus } from "./corpus.js";
export { startEdge, useEdge } from "./edge.js";
export { describeApi, faults, gate, json, startUpstream, useUpstream } from "./upstream.js";
export { until } from "./until.js";
