// The pieces that results are built of. Strings only ever become text nodes.
import { element } from "./viewer/dom.js";

/** @typedef {import("./description.js").Description} Description */
/** @typedef {import("./image-forensics-wasm/generated/interfaces/forensics-image-types.js").Region} Region */

/** @param {Record<string, unknown>} rows */
export function list(rows, className = "") {
  const known = Object.entries(rows).filter(([, value]) => value !== undefined && value !== "");
  return element(
    "dl",
    { className },
    ...known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, `${value}`)]),
  );
}

/** Only pictures that the component made are shown, so the browser never decodes the file itself.
 * @param {Description["preview"]} picture @param {string} alt */
export function image(picture, alt, className = "") {
  const src = URL.createObjectURL(new Blob([new Uint8Array(picture.bytes)], { type: picture.mimeType }));
  return element("img", { src, alt, className, onload: () => URL.revokeObjectURL(src) });
}

export const note = (/** @type {string} */ text) => element("p", { className: "note" }, text);

/** The preview with a box around each region. @param {Description} description @param {Region[]} regions @param {string} alt */
export function outlined({ preview, facts: { uprightWidth: across, uprightHeight: down } }, regions, alt) {
  const boxes = regions.map(({ x, y, width, height }) => {
    const [left, top, wide, high] = [x / across, y / down, width / across, height / down].map(
      (share) => `${100 * share}%`,
    );
    const box = element("span", { className: "box" });
    Object.assign(box.style, { left, top, width: wide, height: high });
    return box;
  });
  return element("div", { className: "outlined" }, image(preview, alt), ...boxes);
}
