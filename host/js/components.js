// Starts the components. Each is loaded when it is first needed, and only its compiled code is kept.
import { imports } from "./wasi.js";

/** @typedef {import("./generated/analysis.js").Root} Guest */
/**
 * @typedef {object} Guests
 * @property {Guest} analysis
 * @property {Guest} extended
 * @property {import("./generated/documents.js").Root} documents
 * @property {import("./generated/pages.js").Root} pages
 * @property {import("./generated/places.js").Root} places
 * @property {import("./generated/provenance.js").Root} provenance
 */
/**
 * A file, or a picture that was taken out of one.
 * @typedef {object} Input
 * @property {Uint8Array} bytes
 * @property {bigint} maxPixels
 * @property {string} [extension]
 * @property {number} [frame]
 * @property {boolean} [isVideoFrame]
 * @property {number} [orientation]
 */

const BINDINGS = {
  analysis: () => import("./generated/analysis.js"),
  extended: () => import("./generated/extended.js"),
  documents: () => import("./generated/documents.js"),
  pages: () => import("./generated/pages.js"),
  places: () => import("./generated/places.js"),
  provenance: () => import("./generated/provenance.js"),
};

/** This is all that `documents.wasm` can read. */
export class Source {
  #bytes;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  length() {
    return BigInt(this.#bytes.length);
  }

  /** @param {bigint} offset @param {number} length */
  read(offset, length) {
    return this.#bytes.subarray(Number(offset), Number(offset) + length);
  }
}

/** @type {Partial<Record<keyof Guests, Record<string, object>>>} */
const GRANTS = {
  documents: { "forensics:image/reading": { Source } },
  // Certificates are judged by the real time.
  provenance: {
    "wasi:clocks/wall-clock": { now: () => ({ seconds: BigInt(Math.floor(Date.now() / 1000)), nanoseconds: 0 }) },
  },
};

/** A component that could not be fetched or compiled is no fault of the file. */
export class NotLoaded extends Error {}

/** Gives the WIT failure that jco has thrown as an error's payload. Any other error is a trap. @param {any} error */
export function failureOf(error) {
  const failure = error.payload?.cause ?? error.payload;
  return failure?.tag === "unreadable" ? failure.val : failure;
}

/** @param {any} error @param {Input} input @returns {string} */
export function inWords(error, { maxPixels }) {
  const failure = failureOf(error);
  if (error instanceof NotLoaded) return error.message;
  if (!failure) return "The file crashed its decoder, inside the sandbox.";
  if (failure.tag === "over-limit") return `The file is over the limit on its ${failure.val.limit.replace("-", " ")}.`;
  if (failure.tag !== "too-many-pixels") return failure.val ?? failure;
  return `At ${failure.val.width} x ${failure.val.height} pixels, this is over the limit of ${Number(maxPixels) / 1e6} million.`;
}

export class Components {
  #compile;
  /** @type {Map<string, WebAssembly.Module>} */
  #modules = new Map();

  /**
   * @param {(url: URL) => Promise<WebAssembly.Module>} compile
   * @param {(message: object) => void} report It is told when a guest starts to work, and at which check.
   */
  constructor(compile, report) {
    this.#compile = compile;
    this.report = report;
  }

  /** @template {keyof Guests} Name @param {Name} name @returns {Promise<Guests[Name]>} */
  async load(name) {
    const compiled = async (/** @type {string} */ file) => {
      const module = this.#modules.get(file) ?? (await this.#compile(new URL(`generated/${file}`, import.meta.url)));
      this.#modules.set(file, module);
      return module;
    };
    try {
      /** Each world has imports of its own, which the proxy answers alike. @type {any} */
      const { instantiate } = await BINDINGS[name]();
      return await instantiate(compiled, imports(GRANTS[name] ?? {}));
    } catch (error) {
      throw new NotLoaded(`The component could not be loaded (${error}).`);
    }
  }

  /** Gives a fresh instance, whose time counts from now. @template {keyof Guests} Name @param {Name} name */
  async start(name) {
    this.report({ started: false });
    const guest = await this.load(name);
    this.report({ started: true });
    return guest;
  }

  /**
   * Runs `work` in the analysis component, or in the extended one if a format needs it.
   * @template T
   * @param {(guest: Guest) => T} work
   */
  async analyse(work) {
    try {
      return work(await this.start("analysis"));
    } catch (error) {
      if (failureOf(error)?.tag !== "needs-extended") throw error;
      return work(await this.start("extended"));
    }
  }
}

/** Passes the bytes in. @param {Guest} guest @param {Input} input */
export function fileOf({ examining }, { bytes, extension, maxPixels, frame, isVideoFrame, orientation }) {
  const file = new examining.File(bytes.length, { extension, maxPixels });
  file.append(bytes);
  file.setRole(isVideoFrame ? "video-frame" : frame === undefined ? "whole" : "one-frame");
  if (orientation) file.setOrientation(orientation);
  return file;
}

/** @param {Guest} guest @param {Input} input */
export const imageOf = (guest, input) => guest.examining.Image.open(fileOf(guest, input), input.frame ?? 0);
