// What workers-rs cannot express: importing other modules, catching their traps, and a global.

import condition from "../build/condition.wasm";
import frame from "../build/frame.html";
import importGuest from "../build/import.wasm";
import sandbox from "../build/sandbox.wasm";
import { dynamicWorker } from "./dynamic.js";

/**
 * Calls into a guest. A trap that unwound through Rust would reset the Worker's own instance, so
 * it comes back as a value.
 * @param {(argument: unknown) => unknown} guestFunction
 * @param {unknown} argument
 */
function attempt(guestFunction, argument) {
  try {
    return guestFunction(argument);
  } catch (error) {
    return error;
  }
}

/**
 * Rust's tasks take turns through this, some 25 times in a run. The runtime's own makes a native
 * function each time.
 * @param {() => void} task
 */
function queueMicrotask(task) {
  Promise.resolve().then(task).catch(reportError);
}

Object.assign(globalThis, {
  queueMicrotask,
  executorEdgeGuests: { sandbox, import: importGuest, condition, attempt },
  executorEdgeDynamicWorker: dynamicWorker,
  executorEdgeFrame: () => frame,
});

export * from "../build/worker/index.js";
export { default } from "../build/worker/index.js";
