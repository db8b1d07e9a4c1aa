// What can be asked of a sandbox. Each job runs in the worker, on fresh instances.
import { fileOf, imageOf } from "./components.js";
import { contentsOf } from "./documents.js";
import { inspect } from "./inspection.js";

/** @typedef {import("./components.js").Components} Components */
/** @typedef {import("./components.js").Input} Input */
/**
 * @typedef {object} ViewOptions
 * @property {string} [part] Any job of one file takes this picture or page within it instead.
 * @property {string} [view] For `view`, this is what to show; "plain".
 * @property {import("./generated/interfaces/forensics-image-types.js").Region} [region] For `view`, only this is shown, as a PNG.
 * @property {number} [frame] For `view`, this frame is shown, counted from 0.
 */
/** @typedef {ViewOptions & import("./inspection.js").Options} Options */

const DIFF_OPTIONS = {
  threshold: 0.1,
  includeAa: false,
  ignoreRegions: [],
  align: true,
  stretch: false,
  fullPicture: false,
  preview: true,
};
const MAX_VIEW_SIDE = 1568;

export const jobs = {
  /** @param {Components} components @param {Input[]} inputs */
  describe: (components, [input]) =>
    components.analyse((guest) => {
      const file = fileOf(guest, input);
      const exif = file.readExif();
      const image = guest.examining.Image.open(file, input.frame ?? 0);
      return {
        facts: image.facts(),
        exif,
        hashes: image.hashes(["sha256", "phash", "dhash", "ahash", "pdq"]),
        preview: image.render({ view: "plain", maxSide: 1200, png: false }, {}).picture,
      };
    }),
  /** @param {Components} components @param {Input[]} inputs */
  facts: (components, [input]) => components.analyse((guest) => imageOf(guest, input).facts()),
  /** @param {Components} components @param {Input[]} inputs */
  hashes: (components, [input]) => components.analyse((guest) => imageOf(guest, input).hashes(["sha256", "phash"])),
  /** Also of a file whose pixels cannot be read. @param {Components} components @param {Input[]} inputs */
  exif: (components, [input]) => components.analyse((guest) => fileOf(guest, input).readExif()),
  /** @param {Components} components @param {Input[]} inputs @param {Options} options */
  inspect: (components, [input], options) => inspect(components, input, options),
  /** @param {Components} components @param {Input[]} inputs @param {Options} options */
  credentials: async (components, [{ bytes }], { trustLists = [] }) => {
    const { checking, verifying } = await components.start("provenance");
    const checker = checking.Checker.open({ bytes, trustLists });
    return { ...verifying.reportOf(checker), summary: verifying.summaryOf(checker) };
  },
  /** @param {Components} components @param {Input[]} inputs */
  parts: (components, [input]) => contentsOf(components, input),
  /** @param {Components} components @param {Input[]} inputs @param {Options} options */
  view: (components, [input], { view = "plain", region, frame = input.frame }) =>
    components.analyse((guest) =>
      imageOf(guest, { ...input, frame }).render({ view, region, maxSide: MAX_VIEW_SIDE, png: Boolean(region) }, {}),
    ),
  /** @param {Components} components @param {Input[]} inputs */
  compare: (components, inputs) =>
    components.analyse((guest) => {
      const [a, b] = inputs.map((input) => imageOf(guest, input));
      const [, relation] = guest.examining.compare(a, b);
      return { relation, changes: guest.examining.diff(a, b, DIFF_OPTIONS) };
    }),
};
