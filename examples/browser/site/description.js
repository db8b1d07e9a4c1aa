// What is shown of one file.
import { element, image, list, note, outlined } from "./elements.js";

/** @typedef {ReturnType<import("./image-forensics-wasm/sandbox.js").Jobs["describe"]>} Description */
/** @typedef {ReturnType<import("./image-forensics-wasm/sandbox.js").Jobs["inspect"]>} Inspection */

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

/** @param {Description["exif"]} exif @param {string[]} shown Warnings that need no repeating. */
export function exifFields(exif, shown) {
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
  return [element("h3", {}, "EXIF"), fields, ...exif.warnings.filter((warning) => !shown.includes(warning)).map(note)];
}

/** @param {File} file @param {Description} description */
export function described(file, { facts, exif, hashes, preview }) {
  return [
    image(preview, "Preview", "preview"),
    ...hashes.warnings.map((warning) => element("p", { className: "warning" }, warning)),
    element("h3", {}, "Facts"),
    list({
      Format: `${facts.format}, ${facts.mode}`,
      Size: `${facts.uprightWidth} x ${facts.uprightHeight}, ${file.size.toLocaleString("en")} bytes`,
      Frames: facts.frames > 1 ? facts.frames : undefined,
    }),
    ...exifFields(exif, hashes.warnings),
    element("h3", {}, "Findings"),
    element("div", { className: "findings" }, note("Working…")),
    element("h3", {}, "Hashes"),
    element("div", { className: "grids" }, ...hashes.values.filter((hash) => hash.algorithm !== "sha256").map(bitGrid)),
    list(Object.fromEntries(hashes.values.map((hash) => [hash.algorithm, hash.hex])), "hashes"),
  ];
}

const WEIGHTS = { strong: "Strong sign", weak: "Weak sign", neutral: "Fact" };

/** @param {Inspection["findings"][number]} finding @param {Description} description */
function shownFinding({ title, weight = "neutral", summary, regions, otherExplanations }, description) {
  return element(
    "div",
    { className: `finding ${weight}` },
    element("p", {}, element("b", {}, `${WEIGHTS[weight]}: ${title}. `), summary),
    ...(regions.length ? [outlined(description, regions, `Where: ${title}`)] : []),
    ...(weight === "neutral" ? [] : [note(`Bear in mind: ${otherExplanations.join(" ")}`)]),
  );
}

/** @param {Description} description @param {Inspection} inspection */
export function inspected(description, { findings, mayHaveCredentials }) {
  const found = Object.keys(WEIGHTS).flatMap((weight) => findings.filter((finding) => finding.weight === weight));
  const absent = findings.filter((finding) => finding.outcome === "not-found").map((finding) => finding.title);
  return [
    ...found.map((finding) => shownFinding(finding, description)),
    ...(mayHaveCredentials ? [note("The file may have Content Credentials, which the command line verifies.")] : []),
    element("p", { className: "note absent" }, `Not found: ${absent.join(", ") || "nothing"}.`),
  ];
}
