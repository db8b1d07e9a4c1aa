// One picture of the viewer, as tiles under a camera. It asks for sharper tiles where it can get any.
import { element } from "./dom.js";
import { cssMatrix, holds, inverse, mapped, within } from "./geometry.js";

/** @typedef {import("./geometry.js").Region} Area */
/**
 * A view of a region. It is always a picture that the sandbox made, so the browser never decodes a stranger's file.
 * @typedef {object} Tile
 * @property {string} url
 * @property {Area} region
 * @property {number} pixelsAcross
 * @property {boolean} isExact It is false for a JPEG.
 * @property {string} [howToRead]
 * @property {string} [howItMisleads]
 */
/**
 * @typedef {object} Picture
 * @property {string} name
 * @property {string[]} views
 * @property {(view: string) => Promise<Tile[]>} whole The first tile shows all of the picture.
 * @property {(view: string, region: Area) => Promise<Tile>} [detail]
 */
/** @typedef {{x: number, y: number, zoom: number}} Camera This point of the last picture is in the middle. */

/** A pane keeps so many of the tiles that it has asked for. */
const MAX_DETAILS = 8;

/** @param {Tile} tile */
const sharpness = (tile) => Math.min(1, tile.pixelsAcross / tile.region.width);

export class Pane {
  #picture;
  #view = "";
  /** @type {Map<string, Promise<Tile[]>>} */
  #wholes = new Map();
  /** @type {Tile[]} */
  #tiles = [];
  /** @type {Tile[]} */
  #details = [];
  /** @type {Map<Tile, HTMLImageElement>} */
  #images = new Map();
  /** This is what can be seen of the picture. @type {Area | undefined} */
  #visible;
  /** So many pixels of the screen show one of the picture's. */
  #density = 1;
  #layer = element("div", { className: "viewer-layer" });
  boxes = element("div", { className: "viewer-boxes" });

  /** @param {Picture} picture */
  constructor(picture) {
    this.#picture = picture;
    const name = element("span", { className: "viewer-name" }, picture.name);
    this.node = element("div", { className: "viewer-pane" }, this.#layer, this.boxes, name);
  }

  /** This is the tile of all of the picture. @returns {Tile | undefined} */
  get overview() {
    return this.#tiles[0];
  }

  /** @param {string} view */
  async show(view) {
    this.#view = view;
    const loading = this.#wholes.get(view) ?? this.#picture.whole(view);
    const tiles = await loading;
    this.#wholes.set(view, loading);
    if (this.#view !== view) return;
    [this.#tiles, this.#details] = [tiles, []];
    this.#layTiles();
  }

  /** Gives all tiles, the best last. */
  #ranked() {
    const rank = (/** @type {Tile} */ tile) => sharpness(tile) + Number(tile.isExact) / 1000;
    return [...this.#tiles, ...this.#details].sort((a, b) => rank(a) - rank(b));
  }

  #layTiles() {
    const image = (/** @type {Tile} */ tile) => {
      const node = this.#images.get(tile) ?? element("img", { src: tile.url, alt: "", draggable: false });
      const [left, top, width, height] = [tile.region.x, tile.region.y, tile.region.width, tile.region.height].map(
        (px) => `${px}px`,
      );
      Object.assign(node.style, { left, top, width, height });
      return /** @type {const} */ ([tile, node]);
    };
    this.#images = new Map(this.#ranked().map(image));
    this.#layer.replaceChildren(...this.#images.values());
  }

  /** @param {Camera} camera @param {import("./geometry.js").Matrix} map It lays this picture over the last. */
  aim({ x, y, zoom }, map) {
    const [width, height] = [this.node.clientWidth / zoom, this.node.clientHeight / zoom];
    const seen = { x: x - width / 2, y: y - height / 2, width, height };
    this.#layer.style.transform = `scale(${zoom}) translate(${-seen.x}px, ${-seen.y}px) ${cssMatrix(map)}`;
    const inPicture = mapped(seen, inverse(map));
    this.#density = (devicePixelRatio * this.node.clientWidth) / inPicture.width;
    this.#visible = this.overview && within(inPicture, this.overview.region);
    for (const [tile, image] of this.#images) {
      image.style.imageRendering = this.#density * tile.region.width >= 2 * tile.pixelsAcross ? "pixelated" : "auto";
    }
  }

  /** @param {Tile} tile */
  #suffices(tile) {
    return sharpness(tile) >= Math.min(1, this.#density) * 0.9;
  }

  /** Asks for what can be seen, if no tile shows that well enough. */
  async sharpen() {
    const [visible, view] = [this.#visible, this.#view];
    // JPEG's own blocks would be mistaken for the picture's once its pixels can be told apart.
    const isGood = (/** @type {Tile} */ tile) =>
      this.#suffices(tile) && (tile.isExact || this.#density < 2 || this.#details.includes(tile));
    if (!visible || !this.#picture.detail) return;
    if (this.#ranked().some((tile) => holds(tile.region, visible) && isGood(tile))) return;
    const tile = await this.#picture.detail(view, visible);
    if (this.#view !== view) return;
    this.#details = [...this.#details, tile].slice(-MAX_DETAILS);
    this.#layTiles();
  }

  /** Says how the middle of the pane falls short of the picture's own pixels, if a reader could notice. */
  get shortfall() {
    if (!this.#visible) return "";
    const { x, y, width, height } = this.#visible;
    const middle = { x: x + width / 2, y: y + height / 2, width: 0, height: 0 };
    const best = this.#ranked().findLast((tile) => holds(tile.region, middle));
    if (!best || this.#density < 2 * sharpness(best)) return "";
    return sharpness(best) < 1
      ? "Only a reduced picture is at hand here."
      : best.isExact
        ? ""
        : "It is compressed for display here.";
  }
}
