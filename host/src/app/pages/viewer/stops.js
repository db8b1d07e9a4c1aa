// The viewer's stops and maps, from findings and diffs. `screens/spots.rs` does the same for reports.
import { movedBy } from "./geometry.js";

/** @typedef {import("./geometry.js").Region} Box */
/** @typedef {{kind: string, y: number, yBefore: number, height: number}} Band */
/** @typedef {{matrix: ArrayLike<number>, homography?: ArrayLike<number> | null}} Transform */
/**
 * @typedef {object} Changes
 * @property {number} width This is the second picture's.
 * @property {Box[]} regions
 * @property {Box[]} faintRegions
 * @property {Band[]} shifts
 * @property {(Box & {dx: number, dy: number})[]} moves
 * @property {{x: number, y: number} | null} [offset]
 * @property {Transform | null} [transform]
 */

/** @param {Transform | null} [transform] */
export const matrixOf = (transform) =>
  transform && Array.from(transform.homography ?? [...Array.from(transform.matrix), 0, 0, 1]);

/**
 * Numbers the regions as reports do: "1", or "2a" and "2b" for a pair.
 * @param {{title: string, summary: string, weight?: string, regions: Box[], inPairs?: boolean}[]} findings
 * @returns {import("./viewer.js").Stop[]}
 */
export function stopsOfFindings(findings) {
  let number = 0;
  return findings.flatMap(({ title, summary, weight, regions, inPairs }) =>
    regions.map((region, place) => {
      if (!inPairs || place % 2 === 0) number += 1;
      return { label: `${number}${inPairs ? "ab"[place % 2] : ""}`, title, text: summary, weight, region };
    }),
  );
}

/** Gives the map that holds at a row of the second picture. @param {Changes} changes @param {number} y */
export function mapAt({ transform, offset, shifts }, y) {
  const band = shifts.findLast((shift) => shift.y <= y);
  const down = band ? band.y - band.yBefore + (band.kind === "inserted" ? band.height : -band.height) : 0;
  return matrixOf(transform) ?? (offset ? movedBy(offset.x, offset.y) : movedBy(0, down));
}

/** They are listed from the top of the page down. @param {Changes} changes @returns {import("./viewer.js").Stop[]} */
export function stopsOfChanges(changes) {
  /** @param {string} title @param {string} text */
  const changed = (title, text) => (/** @type {Box} */ region) => {
    const { x, y, width, height } = region;
    const block = changes.moves.find(
      (move) => move.x <= x && move.y <= y && move.x + move.width >= x + width && move.y + move.height >= y + height,
    );
    return { title, text, region, map: block ? movedBy(block.dx, block.dy) : mapAt(changes, y) };
  };
  const bands = changes.shifts.map(({ kind, y, yBefore, height }) => ({
    title: kind === "inserted" ? "Inserted" : "Removed",
    text: `Only the ${kind === "inserted" ? "second" : "first"} picture has these ${height} rows.`,
    region: { x: 0, y, width: changes.width, height },
    map: movedBy(0, y - yBefore),
  }));
  const blocks = changes.moves.map(({ dx, dy, ...region }) => ({
    title: "Moved",
    text: `It went ${Math.abs(dx)} px ${dx < 0 ? "left" : "right"} and ${Math.abs(dy)} px ${dy < 0 ? "up" : "down"}.`,
    region,
    map: movedBy(dx, dy),
  }));
  const regions = changes.regions.map(changed("Changed", "The two pictures differ here."));
  const faint = changes.faintRegions.map(changed("Faintly changed", "They differ here by less than the threshold."));
  const all = [...bands, ...regions, ...faint, ...blocks].sort(
    (a, b) => a.region.y - b.region.y || a.region.x - b.region.x,
  );
  return all.map((stop, place) => ({ ...stop, label: `${place + 1}`, weight: "strong" }));
}
