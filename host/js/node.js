import { Worker } from "node:worker_threads";
import { Runner } from "./sandbox.js";

/** @type {import("./sandbox.js").Start} */
function start(onMessage, onError) {
  // The program's own flags, such as --input-type, may not suit a worker.
  const worker = new Worker(new URL("node-worker.js", import.meta.url), { execArgv: [] });
  worker.on("error", onError).on("message", (message) => {
    // An idle worker does not keep the program running.
    if ("value" in message || "error" in message) worker.unref();
    onMessage(message);
  });
  worker.unref();
  const post = (/** @type {object} */ message) => {
    worker.ref();
    worker.postMessage(message);
  };
  return { post, end: () => worker.terminate() };
}

/** The component, in a worker thread. */
export class Sandbox extends Runner {
  /** @param {import("./sandbox.js").Limits} limits */
  constructor(limits = {}) {
    super(start, limits);
  }
}
