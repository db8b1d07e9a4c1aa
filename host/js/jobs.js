// What can be asked of a sandbox. Each job runs in the worker, on a fresh instance.

/** @typedef {import("./generated/analysis.js").Root} Guest */
/** @typedef {import("./generated/interfaces/forensics-image-types.js").Input} Input */

/** @param {Guest} guest @param {Input} input */
function load({ examining }, { bytes, ...labels }) {
  const file = new examining.File(bytes.length, labels);
  file.append(bytes);
  return file;
}

/** @param {Guest} guest @param {Input} input */
const open = (guest, input) => guest.examining.Image.open(load(guest, input), 0);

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
  describe: (guest, [input]) => {
    const file = load(guest, input);
    const exif = file.readExif();
    const image = guest.examining.Image.open(file, 0);
    return {
      facts: image.facts(),
      exif,
      hashes: image.hashes(["sha256", "phash", "dhash", "ahash", "pdq"]),
      preview: image.render({ view: "plain", maxSide: 1200, png: false }, {}).picture,
    };
  },
  /** @param {Guest} guest @param {Input[]} inputs */
  facts: ({ metadata }, [image]) => metadata.readFacts(image),
  /** @param {Guest} guest @param {Input[]} inputs */
  hashes: ({ hashing }, [image]) => hashing.compute(image, ["sha256", "phash"]),
  /** Also of a file whose pixels cannot be read. @param {Guest} guest @param {Input[]} inputs */
  exif: (guest, [input]) => load(guest, input).readExif(),
  /** @param {Guest} guest @param {Input[]} inputs */
  inspect: (guest, [input]) => {
    const [image, names] = [open(guest, input), guest.examining.listChecks().map((check) => check.name)];
    image.prepare(names);
    return { findings: names.map((name) => image.runCheck(name)), mayHaveCredentials: image.mayHaveCredentials() };
  },
  /** @param {Guest} guest @param {Input[]} inputs */
  compare: (guest, inputs) => {
    const [a, b] = inputs.map((input) => open(guest, input));
    const [, relation] = guest.examining.compare(a, b);
    return { relation, changes: guest.examining.diff(a, b, DIFF_OPTIONS) };
  },
};
