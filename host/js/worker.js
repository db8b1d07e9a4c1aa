// Takes the jobs, in a Web Worker or a Node thread.
import { Components, failureOf, inWords } from "./components.js";
import { partOf } from "./documents.js";
import { jobs } from "./jobs.js";

/** @typedef {{job: keyof typeof jobs, inputs: import("./jobs.js").Input[], options: import("./jobs.js").Options}} Request */

/**
 * Returns what takes the requests.
 * @param {(url: URL) => Promise<WebAssembly.Module>} compile
 * @param {(message: object) => void} reply
 */
export function work(compile, reply) {
  const components = new Components(compile, (message) => reply(message));

  /** @param {Request} request @returns {Promise<object>} */
  async function run({ job, inputs, options }) {
    try {
      const narrowed =
        options.part && inputs.length === 1 ? [await partOf(components, inputs[0], options.part)] : inputs;
      return { value: await jobs[job](components, narrowed, options) };
    } catch (error) {
      return { error: inWords(error, inputs[0]), isFatal: !failureOf(error) };
    }
  }

  // A failure to load ahead shows when a component is needed.
  return (/** @type {Request | "load"} */ request) =>
    request === "load"
      ? components
          .load("analysis")
          .then(() => components.load("extended"))
          .catch(() => {})
      : run(request).then(reply);
}
