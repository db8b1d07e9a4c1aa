// What is shown of two files.
import { element, image, outlined } from "./elements.js";

/** @typedef {import("./description.js").Description} Description */
/** @typedef {ReturnType<import("./image-forensics-wasm/sandbox.js").Jobs["compare"]>} Comparison */

const VERDICTS = {
  identical: "Identical files",
  "same-pixels": "The same pixels",
  "same-picture": "The same picture",
  partial: "Partly the same picture",
  different: "Different pictures",
  inconclusive: "Too little detail to tell",
};

/** @param {Comparison["changes"]} changes The map from the first image to the second, as CSS has it. */
function cssMatrix({ transform, homography }) {
  const [a, b, c, d, e, f, g, h, i] = homography ?? [...(transform?.matrix ?? [1, 0, 0, 0, 1, 0]), 0, 0, 1];
  return `matrix3d(${[a, d, 0, g, b, e, 0, h, 0, 0, 1, 0, c, f, 0, i]})`;
}

/** @param {Description[]} both @param {Comparison["changes"]} changes */
function slider(both, changes) {
  const frame = changes.transform ? changes.difference.sizeB : changes.difference.size;
  const layers = both.map(({ preview, facts }, i) => {
    const picture = image(preview, i ? "Second image" : "First image");
    picture.style.width = `${facts.uprightWidth}px`;
    picture.style.transform = `scale(var(--zoom)) ${i ? "" : cssMatrix(changes)}`;
    return element("div", {}, picture);
  });
  const stack = element("div", { className: "stack" }, ...layers);
  stack.style.aspectRatio = `${frame.width} / ${frame.height}`;
  new ResizeObserver(() => stack.style.setProperty("--zoom", `${stack.clientWidth / frame.width}`)).observe(stack);
  /** @type {() => void} */
  const split = () => stack.style.setProperty("--split", `${range.value}%`);
  const range = element("input", { type: "range", ariaLabel: "How much of the first image to show" });
  range.oninput = split;
  split();
  const aligned = changes.transform ? ", laid over the second," : "";
  const caption = `The first image${aligned} is on the left, the second on the right.`;
  return element("figure", {}, stack, range, element("figcaption", {}, caption));
}

/** @param {Comparison["changes"]} changes */
function changeInWords({ difference, transform, moves, faintRegions }) {
  const { diffPixels, totalPixels, alphaPixels, regionCount, shifts } = difference;
  const regions = `${regionCount} ${regionCount === 1 ? "region" : "regions"} changed.`;
  if (transform) return [`With one laid over the other, ${regionCount ? regions : "nothing else differs."}`];
  const percent = (100 * Number(diffPixels)) / Number(totalPixels);
  const share =
    percent < 0.01 ? `${diffPixels} of ${totalPixels.toLocaleString("en")}` : `${percent.toFixed(2)} % of the`;
  return [
    diffPixels || !alphaPixels ? `${share} pixels differ in place.` : "",
    alphaPixels ? `Opacity alone differs in ${alphaPixels} pixels.` : "",
    ...shifts.slice(0, 3).map((shift) => `${shift.height} px ${shift.kind} at y = ${shift.y}.`),
    moves.length ? `${moves.length} ${moves.length === 1 ? "block" : "blocks"} moved.` : "",
    regionCount ? regions : "",
    faintRegions.length ? "There is a faint change, under the threshold." : "",
  ];
}

/** @param {Description[]} both @param {Comparison["relation"]["likeness"]} likeness */
function sharedParts(both, { verdict, regionA, regionB }) {
  if (verdict !== "partial" || !regionA || !regionB) return [];
  return [regionA, regionB].map((region, i) => {
    const caption = `The shared part of the ${i ? "second" : "first"} image`;
    return element(
      "figure",
      { className: "shared" },
      outlined(both[i], [region], caption),
      element("figcaption", {}, `${caption}.`),
    );
  });
}

/** @param {Description[]} both @param {Comparison} comparison */
export function compared(both, { relation: { likeness, sameLayout, sameScene, homography }, changes }) {
  const { transform } = likeness;
  const notes = [
    sameLayout && "They share a template, but their text differs.",
    sameScene && "They are two exposures of one place or thing.",
    transform?.mirrored && "Mirrored.",
    transform && Math.round(transform.rotationDegrees) % 360 && `Turned ${Math.round(transform.rotationDegrees)}°.`,
    homography && "Seen at a slant.",
    transform && Math.abs(transform.scale - 1) > 0.02 && `Scaled to ${Math.round(100 * transform.scale)} %.`,
    ...changeInWords(changes),
  ];
  const others = changes.transform
    ? "green is beyond the first image"
    : "peach faintly changed, yellow anti-aliasing, green inserted rows. Teal outlines what moved";
  const { preview } = changes.difference;
  const legend = element("figcaption", {}, `Red is changed, ${others}.`);
  const map = preview ? [element("figure", {}, image(preview, "The differences", "difference"), legend)] : [];
  return [
    element("h2", {}, VERDICTS[likeness.verdict]),
    element("p", {}, notes.filter(Boolean).join(" ")),
    element("div", { className: "views" }, slider(both, changes), ...map, ...sharedParts(both, likeness)),
  ];
}
