// Results as DOM nodes. Strings only ever become text nodes.

/** @typedef {ReturnType<import("./sandbox.js").Jobs["describe"]>} Description */
/** @typedef {ReturnType<import("./sandbox.js").Jobs["compare"]>} Comparison */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** @param {Record<string, unknown>} rows */
function list(rows, className = "") {
  const known = Object.entries(rows).filter(([, value]) => value !== undefined && value !== "");
  return element(
    "dl",
    { className },
    ...known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, `${value}`)]),
  );
}

/** Only pictures that the component made are shown, so the browser never decodes the file itself.
 * @param {Description["preview"]} picture @param {string} alt */
function image(picture, alt, className = "") {
  const src = URL.createObjectURL(new Blob([new Uint8Array(picture.bytes)], { type: picture.mimeType }));
  return element("img", { src, alt, className, onload: () => URL.revokeObjectURL(src) });
}

/** @param {Description["hashes"]["values"][number]} hash */
function bitGrid({ algorithm, hex }) {
  const side = Math.sqrt(hex.length * 4);
  const canvas = element("canvas", { width: side, height: side, role: "img", ariaLabel: `The bits of ${algorithm}` });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  for (let bit = 0; bit < side * side; bit++) {
    context.fillStyle = (Number.parseInt(hex[bit >> 2], 16) >> (3 - (bit % 4))) & 1 ? "#0b62d6" : "#e9f0fb";
    context.fillRect(bit % side, Math.floor(bit / side), 1, 1);
  }
  return element("figure", {}, canvas, element("figcaption", {}, algorithm));
}

/** @param {File} file @param {Description} description */
export function described(file, { facts, exif, hashes, preview }) {
  const seconds =
    exif.exposureTime && (exif.exposureTime < 0.3 ? `1/${Math.round(1 / exif.exposureTime)}` : exif.exposureTime);
  const exposure = [
    seconds && `${seconds} s`,
    exif.fNumber && `f/${exif.fNumber}`,
    exif.iso && `ISO ${exif.iso}`,
    exif.focalLength && `${exif.focalLength} mm`,
  ];
  const joined = (/** @type {unknown[]} */ parts, separator = " ") => parts.filter(Boolean).join(separator);
  const fields = list({
    Camera: joined([exif.cameraMake, exif.cameraModel]),
    Lens: joined([exif.lensMake, exif.lensModel]),
    Taken: joined([exif.datetimeOriginal, exif.utcOffset]),
    Exposure: joined(exposure, ", "),
    Position: joined([exif.gps?.latitude?.toFixed(5), exif.gps?.longitude?.toFixed(5)], ", "),
    Altitude: exif.gps?.altitudeMeters?.toFixed(0).concat(" m"),
    Orientation: exif.orientation,
    Software: exif.software,
  });
  return [
    image(preview, "Preview", "preview"),
    ...hashes.warnings.map((warning) => element("p", { className: "warning" }, warning)),
    element("h3", {}, "Facts"),
    list({
      Format: `${facts.format}, ${facts.mode}`,
      Size: `${facts.uprightWidth} x ${facts.uprightHeight}, ${file.size.toLocaleString("en")} bytes`,
      Frames: facts.frames > 1 ? facts.frames : undefined,
    }),
    element("h3", {}, "EXIF"),
    fields,
    ...exif.warnings
      .filter((warning) => !hashes.warnings.includes(warning))
      .map((warning) => element("p", { className: "note" }, warning)),
    element("h3", {}, "Hashes"),
    element("div", { className: "grids" }, ...hashes.values.filter((hash) => hash.algorithm !== "sha256").map(bitGrid)),
    list(Object.fromEntries(hashes.values.map((hash) => [hash.algorithm, hash.hex])), "hashes"),
  ];
}

const VERDICTS = {
  identical: "Identical files",
  "same-pixels": "The same pixels",
  "same-picture": "The same picture",
  partial: "Partly the same picture",
  different: "Different pictures",
  inconclusive: "Too little detail to tell",
};

/** @param {Description[]} both @param {Comparison["difference"]["size"]} size */
function slider(both, size) {
  const layers = both.map(({ preview, facts }, i) => {
    const picture = image(preview, i ? "Second image" : "First image");
    picture.style.width = `${(100 * facts.uprightWidth) / size.width}%`;
    return element("div", {}, picture);
  });
  const stack = element("div", { className: "stack" }, ...layers);
  stack.style.aspectRatio = `${size.width} / ${size.height}`;
  /** @type {() => void} */
  const split = () => stack.style.setProperty("--split", `${range.value}%`);
  const range = element("input", { type: "range", ariaLabel: "How much of the first image to show" });
  range.oninput = split;
  split();
  return element(
    "figure",
    {},
    stack,
    range,
    element("figcaption", {}, "The first image is on the left, the second on the right."),
  );
}

/** @param {Description[]} both @param {Comparison} comparison */
export function compared(both, { likeness: { verdict, transform, regionA }, difference }) {
  const percent = (100 * Number(difference.diffPixels)) / Number(difference.totalPixels);
  const notes = [
    transform?.mirrored && "Mirrored.",
    transform && Math.round(transform.rotationDegrees) % 360 && `Turned ${Math.round(transform.rotationDegrees)}°.`,
    transform && Math.abs(transform.scale - 1) > 0.02 && `Scaled to ${Math.round(100 * transform.scale)} %.`,
    verdict === "partial" &&
      regionA &&
      `They share ${regionA.width} x ${regionA.height} pixels at (${regionA.x}, ${regionA.y}) of the first.`,
    `${percent.toFixed(2)} % of the pixels differ in place.`,
    ...difference.shifts.slice(0, 3).map((shift) => `${shift.height} px ${shift.kind} at y = ${shift.y}.`),
    difference.regionCount && `Changed regions: ${difference.regionCount}.`,
  ];
  const legend = element("figcaption", {}, "Red changed, yellow anti-aliasing, green inserted rows.");
  const map = difference.preview
    ? [element("figure", {}, image(difference.preview, "The differences", "difference"), legend)]
    : [];
  return [
    element("h2", {}, VERDICTS[verdict]),
    element("p", {}, notes.filter(Boolean).join(" ")),
    element("div", { className: "views" }, slider(both, difference.size), ...map),
  ];
}
