// Regions, and the maps that lay one picture over another.

/** @typedef {{width: number, height: number}} Size */
/** @typedef {{x: number, y: number, width: number, height: number}} Region */
/** @typedef {number[]} Matrix Of `[a, …, i]`, the point (x, y) lands on (ax + by + c, dx + ey + f) over (gx + hy + i). */

/** @param {number} right @param {number} down @returns {Matrix} */
export const movedBy = (right, down) => [1, 0, right, 0, 1, down, 0, 0, 1];

/** The adjugate will do, as such a map's scale does not count. @param {Matrix} map @returns {Matrix} */
export function inverse([a, b, c, d, e, f, g, h, i]) {
  const top = [e * i - f * h, c * h - b * i, b * f - c * e];
  return [...top, f * g - d * i, a * i - c * g, c * d - a * f, d * h - e * g, b * g - a * h, a * e - b * d];
}

/** @param {Matrix} map */
export const cssMatrix = ([a, b, c, d, e, f, g, h, i]) =>
  `matrix3d(${[a, d, 0, g, b, e, 0, h, 0, 0, 1, 0, c, f, 0, i]})`;

/** Gives the box around what a region is mapped to. @param {Region} region @param {Matrix} map @returns {Region} */
export function mapped({ x, y, width, height }, [a, b, c, d, e, f, g, h, i]) {
  const corners = [0, width].flatMap((right) => [0, height].map((down) => [x + right, y + down]));
  const across = corners.map(([u, v]) => (a * u + b * v + c) / (g * u + h * v + i));
  const down = corners.map(([u, v]) => (d * u + e * v + f) / (g * u + h * v + i));
  const [left, top] = [Math.min(...across), Math.min(...down)];
  return { x: left, y: top, width: Math.max(...across) - left, height: Math.max(...down) - top };
}

/** Gives the whole pixels of a picture that a region touches, if any. @param {Region} region @param {Size} size */
export function within(region, size) {
  const [x, y] = [region.x, region.y].map((start) => Math.max(0, Math.floor(start)));
  const width = Math.min(size.width, Math.ceil(region.x + region.width)) - x;
  const height = Math.min(size.height, Math.ceil(region.y + region.height)) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : undefined;
}

/** @param {Region} outer @param {Region} inner */
export const holds = (outer, inner) =>
  outer.x <= inner.x &&
  outer.y <= inner.y &&
  outer.x + outer.width >= inner.x + inner.width &&
  outer.y + outer.height >= inner.y + inner.height;
