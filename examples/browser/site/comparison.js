// What is shown of two files.
import { image, outlined } from "./elements.js";
import { pictureOf } from "./sandbox.js";
import { element } from "./viewer/dom.js";
import { mapAt, stopsOfChanges } from "./viewer/stops.js";
import { Viewer } from "./viewer/viewer.js";

/** @typedef {import("./description.js").Description} Description */
/** @typedef {Awaited<ReturnType<import("./sandbox.js").Jobs["compare"]>>} Comparison */

const VERDICTS = {
  identical: "Identical files",
  "same-pixels": "The same pixels",
  "same-picture": "The same picture",
  partial: "Partly the same picture",
  different: "Different pictures",
  inconclusive: "Too little detail to tell",
};

/** @param {File[]} files @param {Comparison["changes"]} given */
function viewerOf(files, { difference, transform, homography, moves, faintRegions, frame }) {
  const changes = {
    width: difference.sizeB.width,
    regions: difference.regions.map(({ area }) => area),
    faintRegions: faintRegions.map(({ area }) => area),
    shifts: difference.shifts.map((shift) => ({ ...shift, yBefore: shift.yA })),
    moves: moves.map(({ area, dx, dy }) => ({ ...area, dx, dy })),
    offset: difference.offset,
    transform: transform && { matrix: transform.matrix, homography },
  };
  const pictures = files.map((file) => pictureOf(file, { frame }));
  return new Viewer({ pictures, map: mapAt(changes, 0), stops: stopsOfChanges(changes) }).node;
}

/** @param {Comparison["changes"]} changes */
function changeInWords({ difference, transform, moves, faintRegions }) {
  const { diffPixels, totalPixels, alphaPixels, regionCount, shifts } = difference;
  const { x, y } = difference.regions[0]?.area ?? {};
  const regions =
    regionCount === 1
      ? `1 region changed, at (${x}, ${y}).`
      : `${regionCount} regions changed, the largest at (${x}, ${y}).`;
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

/** A copy may be retouched, and a page may have changed, which its verdict alone would hide. @param {keyof typeof VERDICTS} verdict @param {Comparison["changes"]} changes */
function heading(verdict, { difference, moves, frameCounts }) {
  const isChanged = difference.regionCount + difference.shiftCount + moves.length > 0 || frameCounts;
  return verdict === "same-picture" && isChanged ? "A changed version" : VERDICTS[verdict];
}

/** @param {Description[]} both @param {Comparison["changes"]} changes */
function framesInWords(both, { frame, frameCounts }) {
  if (frame !== undefined) return `The first frames are alike. This describes frame ${frame + 1}.`;
  if (frameCounts) return `The first frames are alike, but the files have ${frameCounts.join(" and ")} frames.`;
  return both.some(({ facts }) => facts.frames > 1) && "This describes the first frames.";
}

/** @param {File[]} files @param {Description[]} both @param {Comparison} comparison */
export function compared(files, both, { relation: { likeness, sameLayout, sameScene, homography }, changes }) {
  const { transform } = likeness;
  const notes = [
    framesInWords(both, changes),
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
    element("h2", {}, heading(likeness.verdict, changes)),
    element("p", {}, notes.filter(Boolean).join(" ")),
    viewerOf(files, changes),
    element("div", { className: "views" }, ...map, ...sharedParts(both, likeness)),
  ];
}
