// node examples/node/hashes.js IMAGE...: one JSON line for each image. Run transpile.js first.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { setFlagsFromString } from "node:v8";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { noAuthority } from "./wasi.js";

const SECONDS = 30;
const MEMORY_PAGES = 16384; // of 64 KiB

/**
 * @param {"analysis" | "extended"} name
 * @param {Uint8Array} bytes
 * @returns {Promise<object>}
 */
async function analyse(name, bytes) {
  /** @type {typeof import("./generated/analysis.js")} */
  const { instantiate } = await import(`./generated/${name}.js`);
  const compile = async (/** @type {string} */ file) =>
    WebAssembly.compile(await readFile(new URL(`generated/${file}`, import.meta.url)));
  const { metadata, hashing } = await instantiate(compile, noAuthority);
  try {
    const { format, width, height } = metadata.readFacts({ bytes });
    const { values } = hashing.compute({ bytes }, ["sha256", "phash"]);
    return { format, width, height, ...Object.fromEntries(values.map((hash) => [hash.algorithm, hash.hex])) };
  } catch (/** @type {any} */ error) {
    // jco throws a WIT failure as the error's payload. Anything else is a trap.
    if (error.payload?.tag === "needs-extended") return analyse("extended", bytes);
    return { error: error.payload ?? "trap" };
  }
}

if (isMainThread) {
  setFlagsFromString(`--wasm-max-mem-pages=${MEMORY_PAGES}`);
  for (const path of process.argv.slice(2)) {
    // Only a worker can be stopped in the middle of a call.
    const worker = new Worker(new URL(import.meta.url), { workerData: await readFile(path) });
    const answer = once(worker, "message", { signal: AbortSignal.timeout(SECONDS * 1000) });
    const [result] = await answer.catch((error) => [{ error: error.message }]);
    console.log(JSON.stringify(result));
    await worker.terminate();
  }
} else {
  parentPort?.postMessage(await analyse("analysis", workerData));
}
