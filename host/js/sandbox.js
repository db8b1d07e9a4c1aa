// Hands jobs to a worker one at a time, and replaces it after a trap or a timeout.

/** @typedef {typeof import("./jobs.js").jobs} Jobs */
/** @typedef {Blob | Uint8Array} Source A `File`'s name is held against its bytes. */
/**
 * @typedef {object} Limits
 * @property {number} [seconds] For each component that a job starts; 30.
 * @property {number} [maxBytes] Of a file; 256 MiB.
 * @property {number} [maxPixels] 100 million, since JavaScript cannot cap a component's memory below 4 GiB.
 */
/**
 * A worker, whatever the platform calls its parts.
 * @typedef {{post(message: object): void, end(): void}} Thread
 * @typedef {(onMessage: (message: any) => void, onError: () => void) => Thread} Start
 */

/** An inspection is tried again without a check that ran out of time, but for no more checks than this. */
const MAX_LATE_CHECKS = 2;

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

  /** @param {string} error @param {string} [lateCheck] */
  #stop(error, lateCheck) {
    this.#thread?.end();
    this.#thread = undefined;
    this.#listener({ error, lateCheck });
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
      /** @type {string | undefined} */
      let check;
      const late = () => this.#stop(`The analysis took more than ${seconds} seconds and was stopped.`, check);
      this.#listener = (message) => {
        check = message.check;
        if (check) return;
        clearTimeout(timer);
        // The clock runs only while a component is loaded.
        if ("started" in message) timer = message.started ? setTimeout(late, seconds * 1000) : undefined;
        else if (message.isFatal) this.#stop(message.error);
        else if (message.error) reject(new Error(message.error, { cause: message.lateCheck }));
        else resolve(message.value);
      };
      this.#thread ??= this.#newThread();
      this.#thread.post(request);
    });
  }

  /** @param {{job: string, inputs: object[], options: import("./jobs.js").Options}} request @returns {Promise<any>} */
  #ask(request) {
    return this.#exchange(request).catch((/** @type {Error} */ error) => {
      const late = request.options.late ?? [];
      if (typeof error.cause !== "string" || late.length >= MAX_LATE_CHECKS) throw error;
      return this.#ask({ ...request, options: { ...request.options, late: [...late, error.cause] } });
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
   * @param {Omit<import("./jobs.js").Options, "late">} options
   * @returns {Promise<Awaited<ReturnType<Jobs[Job]>>>}
   */
  run(job, files, options = {}) {
    const result = this.#queue.then(async () => {
      const count = job === "compare" ? 2 : 1;
      if (files.length !== count) throw new TypeError(`${job} takes a list of ${count}.`);
      return this.#ask({ job, options, inputs: await Promise.all(files.map((file) => this.#read(file))) });
    });
    this.#queue = result.catch(() => {});
    return result;
  }
}
