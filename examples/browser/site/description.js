// What is shown of one file.
import { image, list, note } from "./elements.js";
import { pictureOf } from "./sandbox.js";
import { element } from "./viewer/dom.js";
import { stopsOfFindings } from "./viewer/stops.js";
import { Viewer } from "./viewer/viewer.js";

/** @typedef {Awaited<ReturnType<import("./sandbox.js").Jobs["describe"]>>} Description */
/** @typedef {Awaited<ReturnType<import("./sandbox.js").Jobs["inspect"]>>} Inspection */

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
      Frames:
        facts.frames > 1 ? `${facts.frames}. The picture, its findings and its hashes are of the first.` : undefined,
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

/** @param {Pick<Inspection["findings"][number], "check" | "title" | "weight" | "summary" | "part"> & Partial<Inspection["findings"][number]>} finding */
function shownFinding({ check, title, weight = "neutral", summary, part, otherExplanations, evidence = [] }) {
  const measured = evidence.map(({ name, value }) => [name.replaceAll("_", " "), String(value.val)]);
  const node = element(
    "div",
    { className: `finding ${weight}` },
    element("p", {}, element("b", {}, `${WEIGHTS[weight]}: ${title}${part ? `, in part ${part}` : ""}. `), summary),
    ...(measured.length
      ? [element("details", {}, element("summary", {}, "Evidence"), list(Object.fromEntries(measured)))]
      : []),
    ...(weight === "neutral" || !otherExplanations ? [] : [note(`Bear in mind: ${otherExplanations.join(" ")}`)]),
  );
  node.dataset.check = check;
  return node;
}

/** A PDF is shown by the page of its first finding, and another document by its first picture. @param {File} file @param {Inspection} inspection */
function viewerOf(file, { findings, document, contents }) {
  const page = findings.find((finding) => finding.part)?.part;
  const part = page ?? (document?.format === "PDF" ? "p1" : (contents?.findings[0] ?? contents?.pictures[0])?.part);
  const stops = stopsOfFindings(findings.filter((finding) => finding.part === page));
  const isShown = !document || document.format === "PDF" || contents?.pictures.some((picture) => picture.part === part);
  return isShown ? [new Viewer({ pictures: [pictureOf(file, { part })], stops }).node] : [];
}

/** @param {NonNullable<Inspection["document"]>} document */
export function documentFields({ format, title, author, creator, producer, created, modified, pages }) {
  const fields = { Format: format, Title: title, Author: author, "Written in": creator, "Saved by": producer };
  return list({ ...fields, Created: created, Modified: modified, Pages: pages });
}

/** The findings come in the order, and with the summary, that the command line gives. @param {File} file @param {Inspection} inspection */
export function inspected(file, inspection) {
  const { summary, findings, contents, near, unchecked } = inspection;
  const titles = (/** @type {string} */ outcome) =>
    findings
      .filter((finding) => finding.outcome === outcome)
      .map(({ title }) => title)
      .join(", ") || "nothing";
  const gaps = [
    ...unchecked,
    ...(contents?.unexamined ?? []).map(({ part, reason }) => `Not examined, ${part || "the file"}: ${reason}`),
  ];
  return [
    element("p", { className: "summary" }, summary),
    ...viewerOf(file, inspection),
    ...[...findings.filter((finding) => finding.outcome === "found"), ...(contents?.findings ?? [])].map(shownFinding),
    ...gaps.map((gap) => element("p", { className: "warning" }, gap)),
    ...(contents?.sampled ?? []).map(note),
    ...(near
      ? [
          note(
            `It was taken ${near.distanceKm} km from ${near.name}, ${near.country}, by its position. Towns are from GeoNames, CC BY 4.0.`,
          ),
        ]
      : []),
    element("p", { className: "note absent" }, `Not found: ${titles("not-found")}.`),
    note(`Not applicable: ${titles("not-applicable")}.`),
  ];
}
