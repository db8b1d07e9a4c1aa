// Hands jobs to a worker one at a time, and replaces it after a trap or a timeout.

/** @typedef {typeof import("./worker.js").jobs} Jobs */

const SECONDS = 30;
const MAX_BYTES = 256 * 2 ** 20;

// A worker made from a blob inherits the page's content security policy; one made from a URL does not.
const loader = `import ${JSON.stringify(new URL("worker.js", import.meta.url))};`;
const script = URL.createObjectURL(new Blob([loader], { type: "text/javascript" }));

const start = () => new Worker(script, { type: "module" });

/** @type {Worker | undefined} */
let worker = start();
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * @param {object} message
 * @returns {Promise<any>}
 */
function exchange(message) {
  return new Promise((resolve, reject) => {
    worker ??= start();
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer;
    const stop = (/** @type {string} */ why) => {
      clearTimeout(timer);
      worker?.terminate();
      worker = undefined;
      reject(new Error(why));
    };
    worker.onerror = () => stop("The sandbox could not be started in this browser.");
    worker.onmessage = ({ data }) => {
      clearTimeout(timer);
      // The clock starts once the component is downloaded.
      if (data.started)
        timer = setTimeout(stop, SECONDS * 1000, `The analysis took more than ${SECONDS} seconds and was stopped.`);
      else if (data.isFatal) stop(data.error);
      else if (data.error) reject(new Error(data.error));
      else resolve(data.value);
    };
    worker.postMessage(message);
  });
}

/**
 * @template {keyof Jobs} Job
 * @param {Job} job
 * @param {File[]} files
 * @returns {Promise<ReturnType<Jobs[Job]>>}
 */
export async function run(job, files) {
  if (files.some((file) => file.size > MAX_BYTES)) throw new Error("The file is over the limit of 256 MiB.");
  const result = queue.then(() => exchange({ job, files }));
  queue = result.catch(() => {});
  return result;
}
