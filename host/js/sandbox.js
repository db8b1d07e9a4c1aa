// Hands jobs to a worker one at a time, and replaces it after a trap or a timeout.

/** @typedef {typeof import("./jobs.js").jobs} Jobs */
/** @typedef {Blob | Uint8Array} Source A `File`'s name is held against its bytes. */
/**
 * @typedef {object} Limits
 * @property {number} [seconds] For one job; 30.
 * @property {number} [maxBytes] Of a file; 256 MiB.
 * @property {number} [maxPixels] 100 million, since JavaScript cannot cap a component's memory below 4 GiB.
 */
/**
 * A worker, whatever the platform calls its parts.
 * @typedef {{post(message: object): void, end(): void}} Thread
 * @typedef {(onMessage: (message: any) => void, onError: () => void) => Thread} Start
 */

export class Runner {
  #start;
  #limits;
  /** @type {Thread | undefined} */
  #thread;
  /** @type {(message: any) => void} */
  #listener = () => {};
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /** @param {Start} start @param {Limits} limits */
  constructor(start, { seconds = 30, maxBytes = 256 * 2 ** 20, maxPixels = 100e6 }) {
    this.#start = start;
    this.#limits = { seconds, maxBytes, maxPixels };
    this.#thread = this.#newThread();
  }

  #newThread() {
    /** @type {Thread} */
    const thread = this.#start(
      (message) => thread === this.#thread && this.#listener(message),
      () => thread === this.#thread && this.#stop("The sandbox could not be started here."),
    );
    return thread;
  }

  /** @param {string} error */
  #stop(error) {
    this.#thread?.end();
    this.#thread = undefined;
    this.#listener({ error });
  }

  /** Ends the worker, and any job that is under way. A later job starts another. */
  close() {
    this.#stop("The sandbox was closed.");
  }

  /** @param {object} request @returns {Promise<any>} */
  #exchange(request) {
    const { seconds } = this.#limits;
    return new Promise((resolve, reject) => {
      /** @type {ReturnType<typeof setTimeout> | undefined} */
      let timer;
      const late = () => this.#stop(`The analysis took more than ${seconds} seconds and was stopped.`);
      this.#listener = (message) => {
        clearTimeout(timer);
        // The clock starts once the component is loaded.
        if (message.started) timer = setTimeout(late, seconds * 1000);
        else if (message.isFatal) this.#stop(message.error);
        else if (message.error) reject(new Error(message.error));
        else resolve(message.value);
      };
      this.#thread ??= this.#newThread();
      this.#thread.post(request);
    });
  }

  /** @param {Source} source */
  async #read(source) {
    const { maxBytes, maxPixels } = this.#limits;
    if ((source instanceof Blob ? source.size : source.length) > maxBytes) {
      throw new Error(`The file is over the limit of ${maxBytes / 2 ** 20} MiB.`);
    }
    return {
      bytes: source instanceof Blob ? new Uint8Array(await source.arrayBuffer()) : source,
      extension: source instanceof File ? /\.([a-z]\w{0,4})$/i.exec(source.name)?.[1] : undefined,
      maxPixels: BigInt(maxPixels),
    };
  }

  /**
   * `compare` takes two files, and every other job one.
   * @template {keyof Jobs} Job
   * @param {Job} job
   * @param {Source[]} files
   * @returns {Promise<ReturnType<Jobs[Job]>>}
   */
  run(job, files) {
    const result = this.#queue.then(async () => {
      const count = job === "compare" ? 2 : 1;
      if (files.length !== count) throw new TypeError(`${job} takes a list of ${count}.`);
      return this.#exchange({ job, inputs: await Promise.all(files.map((file) => this.#read(file))) });
    });
    this.#queue = result.catch(() => {});
    return result;
  }
}
