// Runs the component. Each job gets a fresh instance; only the compiled code is kept.

/** @typedef {import("../../node/generated/analysis.js").Root} Guest */
/** @typedef {import("../../node/generated/interfaces/forensics-image-types.js").Input} Input */

/** Less than the command line's, because a tab has less memory. */
const MAX_PIXELS = 100_000_000n;

/** @type {Map<string, WebAssembly.Module>} */
const modules = new Map();

/** @param {string} file */
async function compile(file) {
  const module =
    modules.get(file) ?? (await WebAssembly.compileStreaming(fetch(new URL(`generated/${file}`, import.meta.url))));
  modules.set(file, module);
  return module;
}

/** @param {string} component @returns {Promise<Guest>} */
async function instance(component) {
  const [{ instantiate }, { noAuthority }] = await Promise.all(
    [component, "wasi"].map((name) => import(`./generated/${name}.js`)),
  );
  return instantiate(compile, noAuthority);
}

/** @param {Guest} guest @param {Input} input */
function open({ examining }, { bytes, ...labels }) {
  const file = new examining.File(bytes.length, labels);
  file.append(bytes);
  return examining.Image.open(file, 0);
}

const DIFF_OPTIONS = {
  threshold: 0.1,
  includeAa: false,
  ignoreRegions: [],
  align: true,
  stretch: false,
  fullPicture: false,
  preview: true,
};

export const jobs = {
  /** @param {Guest} guest @param {Input[]} inputs */
  describe: ({ metadata, hashing, viewing }, [image]) => ({
    facts: metadata.readFacts(image),
    exif: metadata.readExif(image),
    hashes: hashing.compute(image, ["sha256", "phash", "dhash", "ahash", "pdq"]),
    preview: viewing.render(image, { view: "plain", maxSide: 1200, png: false }).picture,
  }),
  /** For a file whose pixels cannot be read. @param {Guest} guest @param {Input[]} inputs */
  exif: ({ metadata }, [image]) => metadata.readExif(image),
  /** @param {Guest} guest @param {Input[]} inputs */
  inspect: (guest, [input]) => {
    const [image, names] = [open(guest, input), guest.examining.listChecks().map((check) => check.name)];
    image.prepare(names);
    return { findings: names.map((name) => image.runCheck(name)), mayHaveCredentials: image.mayHaveCredentials() };
  },
  /** @param {Guest} guest @param {Input[]} inputs */
  compare: (guest, inputs) => {
    const [a, b] = inputs.map((input) => open(guest, input));
    return { relation: guest.examining.compare(a, b)[1], changes: guest.examining.diff(a, b, DIFF_OPTIONS) };
  },
};

/**
 * @param {keyof typeof jobs} job
 * @param {Input[]} inputs
 * @param {string} component
 * @returns {Promise<object>}
 */
async function run(job, inputs, component) {
  const guest = await instance(component);
  postMessage({ started: true });
  try {
    return { value: jobs[job](guest, inputs) };
  } catch (/** @type {any} */ error) {
    const failure = error.payload?.cause ?? error.payload;
    if (failure?.tag === "needs-extended") return run(job, inputs, "extended");
    if (failure?.tag === "too-many-pixels") {
      return {
        error: `At ${failure.val.width} x ${failure.val.height} pixels, this is over the page's limit of ${MAX_PIXELS / 1_000_000n} million.`,
      };
    }
    return failure
      ? { error: failure.val }
      : { error: "The file crashed its decoder, inside the sandbox.", isFatal: true };
  }
}

self.onmessage = async (/** @type {MessageEvent<{job: keyof typeof jobs, files: File[]}>} */ { data }) => {
  const read = async (/** @type {File} */ file) => ({
    bytes: new Uint8Array(await file.arrayBuffer()),
    extension: /\.([a-z]\w{0,4})$/i.exec(file.name)?.[1],
    maxPixels: MAX_PIXELS,
  });
  try {
    postMessage(await run(data.job, await Promise.all(data.files.map(read)), "analysis"));
  } catch (error) {
    postMessage({ error: `The file or the component could not be loaded (${error}).`, isFatal: true });
  }
};

// Both components are loaded ahead, so that a later file needs no network. A failure shows when one is needed.
instance("analysis")
  .then(() => instance("extended"))
  .catch(() => {});
