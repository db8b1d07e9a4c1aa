// Runs the component, in a Web Worker or a Node thread. Each job gets a fresh instance; only the compiled code is kept.
import { jobs } from "./jobs.js";
import { noAuthority } from "./wasi.js";

/** @typedef {{job: keyof typeof jobs, inputs: import("./jobs.js").Input[]}} Request */

/**
 * Returns what takes the requests.
 * @param {(url: URL) => Promise<WebAssembly.Module>} compile
 * @param {(message: object) => void} reply
 */
export function work(compile, reply) {
  /** @type {Map<string, WebAssembly.Module>} */
  const modules = new Map();

  /** @param {string} file */
  async function compiled(file) {
    const module = modules.get(file) ?? (await compile(new URL(`generated/${file}`, import.meta.url)));
    modules.set(file, module);
    return module;
  }

  /** @param {boolean} isExtended @returns {Promise<import("./jobs.js").Guest>} */
  async function instance(isExtended) {
    const { instantiate } = await (isExtended ? import("./generated/extended.js") : import("./generated/analysis.js"));
    return instantiate(compiled, noAuthority);
  }

  /** @param {Request} request @returns {Promise<object>} */
  async function run({ job, inputs }, isExtended = false) {
    const guest = await instance(isExtended);
    reply({ started: true });
    try {
      return { value: jobs[job](guest, inputs) };
    } catch (/** @type {any} */ error) {
      // jco throws a WIT failure as the error's payload. Anything else is a trap.
      const failure = error.payload?.cause ?? error.payload;
      if (!failure) return { error: "The file crashed its decoder, inside the sandbox.", isFatal: true };
      if (failure.tag === "needs-extended" && !isExtended) return run({ job, inputs }, true);
      if (failure.tag !== "too-many-pixels") return { error: failure.val };
      const limit = Number(inputs[0].maxPixels) / 1e6;
      return {
        error: `At ${failure.val.width} x ${failure.val.height} pixels, this is over the limit of ${limit} million.`,
      };
    }
  }

  const unloaded = (/** @type {unknown} */ error) => ({
    error: `The component could not be loaded (${error}).`,
    isFatal: true,
  });
  // A failure to load ahead shows when a component is needed.
  return (/** @type {Request | "load"} */ request) =>
    request === "load"
      ? instance(false)
          .then(() => instance(true))
          .catch(() => {})
      : run(request).catch(unloaded).then(reply);
}
