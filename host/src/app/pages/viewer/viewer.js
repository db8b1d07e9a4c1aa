// The viewer: one or two pictures under one camera, with a step from region to region.
import { button, element } from "./dom.js";
import { movedBy } from "./geometry.js";
import { Pane } from "./pane.js";

/**
 * @typedef {object} Stop
 * @property {string} label
 * @property {string} title
 * @property {string} text
 * @property {string | null} [weight]
 * @property {import("./geometry.js").Region} region It lies in the last picture.
 * @property {import("./geometry.js").Matrix | null} [map] It lays the first picture over the second at this place.
 */
/**
 * @typedef {object} Scene
 * @property {import("./pane.js").Picture[]} pictures There are one or two.
 * @property {import("./geometry.js").Matrix | null} [map] It lays the first over the second. Without it they only stand side by side.
 * @property {Stop[]} stops
 */

/** @type {Record<string, string>} */
export const VIEW_NAMES = {
  plain: "Picture",
  ela: "Error levels",
  noise: "Noise",
  level_sweep: "Level sweep",
  gradient: "Luminance gradient",
  pca: "Principal components",
};
const MODE_NAMES = { beside: "Side by side", slider: "Slider", blink: "Blink" };
/** A pixel is then as large as a letter. */
const MAX_ZOOM = 48;
/** A step to a region enlarges no further, so that it keeps some surroundings. */
const MAX_STOP_ZOOM = 6;
const KEY_STEP_PIXELS = 60;
/** Sharper tiles are asked for once the camera has rested this long. */
const REST_MILLISECONDS = 250;
/** This is under two changes a second, well below the rate that can cause a seizure. */
const BLINK_MILLISECONDS = 600;

export class Viewer {
  #scene;
  #panes;
  #camera = { x: 0, y: 0, zoom: 1 };
  /** This is the place of the current stop, or -1 for the whole picture. */
  #stop = -1;
  /** It is true until the reader moves the camera, which a new size of the stage then leaves alone. */
  #isFramed = true;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #resting;
  /** @type {ReturnType<typeof setInterval> | undefined} */
  #blinking;
  /** @type {Map<number, PointerEvent>} */
  #pointers = new Map();
  #stage = element("div", { className: "viewer-stage", tabIndex: 0, role: "application" });
  #split = element("input", { type: "range", hidden: true, ariaLabel: "How much of the first picture to show" });
  #status = element("p", { className: "viewer-status" });
  #finding = element("div", { className: "viewer-finding", ariaLive: "polite" });
  #guide = element("p", { className: "viewer-guide", ariaLive: "polite" });

  /** @param {Scene} scene */
  constructor(scene, view = "plain") {
    this.#scene = scene;
    this.#panes = scene.pictures.map((picture) => new Pane(picture));
    this.#stage.ariaLabel =
      "The picture. Arrow keys pan, plus and minus zoom, 0 shows all, N and P step through the regions.";
    this.#stage.append(...this.#panes.map((pane) => pane.node));
    this.#split.oninput = () => this.#stage.style.setProperty("--split", `${this.#split.value}%`);
    const aside = element("div", { className: "viewer-aside" }, this.#finding, this.#guide, this.#status);
    const main = element("div", { className: "viewer-main" }, this.#stage, this.#split);
    this.node = element(
      "div",
      { className: "viewer" },
      this.#toolbar(view),
      element("div", { className: "viewer-body" }, main, aside),
    );
    this.#listen();
    this.#setMode("beside");
    this.#describeStop();
    this.#setView(view);
  }

  focus() {
    this.#stage.focus();
  }

  /** @param {string} firstView */
  #toolbar(firstView) {
    const { pictures, stops, map } = this.#scene;
    /** @param {string} name @param {[string, string][]} choices @param {(choice: string) => void} choose */
    const menu = (name, choices, choose) => {
      const node = element(
        "select",
        { ariaLabel: name },
        ...choices.map(([value, text]) => element("option", { value, selected: value === firstView }, text)),
      );
      node.onchange = () => choose(node.value);
      return choices.length > 1 ? [node] : [];
    };
    const views = Object.entries(VIEW_NAMES).filter(([view]) => pictures.every(({ views }) => views.includes(view)));
    const boxes = element("input", { type: "checkbox", checked: true });
    boxes.onchange = () => this.#stage.classList.toggle("viewer-bare", !boxes.checked);
    const stepping = [
      button("‹", () => this.step(-1), "Previous region"),
      button("Next region ›", () => this.step(1)),
      element("label", {}, boxes, " Boxes"),
    ];
    return element(
      "div",
      { className: "viewer-tools" },
      ...menu("View", views, (view) => this.#setView(view)),
      ...menu("Arrangement", pictures.length > 1 && map ? Object.entries(MODE_NAMES) : [], (mode) =>
        this.#setMode(mode),
      ),
      button("−", () => this.#zoomBy(1 / 2), "Zoom out"),
      button("+", () => this.#zoomBy(2), "Zoom in"),
      button("All", () => this.goTo(-1)),
      ...(stops.length ? stepping : []),
    );
  }

  #listen() {
    const stage = this.#stage;
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => this.#pan(KEY_STEP_PIXELS, 0),
      ArrowRight: () => this.#pan(-KEY_STEP_PIXELS, 0),
      ArrowUp: () => this.#pan(0, KEY_STEP_PIXELS),
      ArrowDown: () => this.#pan(0, -KEY_STEP_PIXELS),
      "+": () => this.#zoomBy(2),
      "=": () => this.#zoomBy(2),
      "-": () => this.#zoomBy(1 / 2),
      0: () => this.goTo(-1),
      n: () => this.step(1),
      p: () => this.step(-1),
    };
    stage.onkeydown = (event) => {
      const act = keys[event.key.length === 1 ? event.key.toLowerCase() : event.key];
      if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    };
    stage.onpointerdown = (event) => {
      stage.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    };
    stage.onpointermove = (event) => this.#drag(event);
    stage.onpointerup = stage.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    stage.ondblclick = (event) => this.#zoomBy(2, event);
    // The wheel scrolls the page around the viewer, until the reader has turned to the picture.
    const wheel = (/** @type {WheelEvent} */ event) => {
      if (!event.ctrlKey && document.activeElement !== stage) return;
      event.preventDefault();
      this.#zoomBy(2 ** ((-Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY), 100)) / 200), event);
    };
    stage.addEventListener("wheel", wheel, { passive: false });
    new ResizeObserver(() => this.#reframe()).observe(this.#panes[0].node);
  }

  /** One finger pans, and two also zoom. @param {PointerEvent} event */
  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (!other) return this.#pan(event.clientX - last.clientX, event.clientY - last.clientY);
    const [before, after] = [last, event].map((at) =>
      Math.hypot(at.clientX - other.clientX, at.clientY - other.clientY),
    );
    if (before > 0 && after > 0) this.#zoomBy(after / before, other);
  }

  /** @param {string} mode */
  #setMode(mode) {
    this.#stage.dataset.mode = mode;
    this.#split.hidden = mode !== "slider";
    clearInterval(this.#blinking);
    this.#stage.classList.remove("viewer-first");
    const blink = () =>
      this.node.isConnected ? this.#stage.classList.toggle("viewer-first") : clearInterval(this.#blinking);
    if (mode === "blink") this.#blinking = setInterval(blink, BLINK_MILLISECONDS);
  }

  /** @param {string} view */
  async #setView(view) {
    this.#guide.textContent = "Working…";
    try {
      await Promise.all(this.#panes.map((pane) => pane.show(view)));
      const { howToRead = "", howItMisleads = "" } = this.#panes.at(-1)?.overview ?? {};
      const caveat = [howToRead, " ", element("b", {}, "How it misleads: "), howItMisleads];
      this.#guide.replaceChildren(...(view === "plain" ? [] : caveat));
    } catch (error) {
      this.#guide.textContent = `This cannot be shown. ${/** @type {Error} */ (error).message}`;
    }
    this.#reframe();
  }

  /** Gives the zoom at which something of this size fills a pane. @param {import("./geometry.js").Size} size */
  #zoomFor({ width, height }) {
    const { clientWidth, clientHeight } = this.#panes[0].node;
    return Math.min(clientWidth / width, clientHeight / height);
  }

  get #whole() {
    return this.#panes.at(-1)?.overview?.region;
  }

  /** @param {number} by */
  step(by) {
    const count = this.#scene.stops.length;
    if (count) this.goTo(this.#stop < 0 && by < 0 ? count - 1 : (this.#stop + by + count) % count);
  }

  /** @param {number} stop This is its place, or -1 for the whole picture. */
  goTo(stop) {
    [this.#stop, this.#isFramed] = [stop, true];
    this.#describeStop();
    this.#reframe();
  }

  #describeStop() {
    const { stops } = this.#scene;
    const stop = stops[this.#stop];
    this.#finding.className = `viewer-finding viewer-${stop?.weight ?? "neutral"}`;
    const count = `${stops.length} ${stops.length === 1 ? "region is" : "regions are"} marked. `;
    if (!stop)
      return this.#finding.replaceChildren(
        `${stops.length ? count : ""}Drag to pan, and pinch or double-click to zoom.`,
      );
    const { x, y, width, height } = stop.region;
    const place = `Region ${this.#stop + 1} of ${stops.length}: ${width} x ${height} at (${x}, ${y})`;
    this.#finding.replaceChildren(
      element("b", {}, `${stop.label}. ${stop.title}`),
      element("p", {}, stop.text),
      element("small", {}, place),
    );
  }

  #reframe() {
    const [whole, region] = [this.#whole, this.#scene.stops[this.#stop]?.region];
    if (!whole || !this.#stage.clientWidth) return;
    if (this.#isFramed) {
      const { x, y, width, height } = region ?? whole;
      const all = this.#zoomFor(whole);
      // A band that runs across a page is shown from edge to edge, and anything smaller with a margin.
      const near =
        region &&
        Math.min(this.#zoomFor({ width: Math.min(1.5 * width, whole.width), height: 1.5 * height }), MAX_STOP_ZOOM);
      this.#camera = { x: x + width / 2, y: y + height / 2, zoom: Math.max(all, near ?? 0) };
    }
    this.#draw();
  }

  /** Moves the picture by pixels of the screen. @param {number} right @param {number} down */
  #pan(right, down) {
    const [camera, whole] = [this.#camera, this.#whole];
    if (!whole) return;
    camera.x = Math.min(Math.max(camera.x - right / camera.zoom, 0), whole.width);
    camera.y = Math.min(Math.max(camera.y - down / camera.zoom, 0), whole.height);
    this.#isFramed = false;
    this.#draw();
  }

  /** @param {number} factor @param {{clientX: number, clientY: number}} [around] What lies under this point stays there. */
  #zoomBy(factor, around) {
    if (!this.#whole) return;
    const before = this.#camera.zoom;
    this.#camera.zoom = Math.min(Math.max(before * factor, this.#zoomFor(this.#whole) / 2), MAX_ZOOM);
    const frames = this.#panes.map((pane) => pane.node.getBoundingClientRect());
    const frame =
      frames.findLast(({ left, top }) => around && around.clientX >= left && around.clientY >= top) ?? frames[0];
    const off = around
      ? [around.clientX - frame.left - frame.width / 2, around.clientY - frame.top - frame.height / 2]
      : [0, 0];
    const growth = 1 - this.#camera.zoom / before;
    this.#pan(off[0] * growth, off[1] * growth);
  }

  /** Gives the map of the first picture. One that is not aligned is only brought to the second's width. */
  get #map() {
    const scale = (this.#whole?.width ?? 1) / (this.#panes[0].overview?.region.width ?? 1);
    return this.#scene.stops[this.#stop]?.map ?? this.#scene.map ?? [scale, 0, 0, 0, scale, 0, 0, 0, 1];
  }

  /** @param {Pane} pane */
  #drawBoxes(pane) {
    const { x, y, zoom } = this.#camera;
    // Regions lie in the last picture, and the first is aligned only at the current one.
    const isShown = (/** @type {number} */ place) => pane === this.#panes.at(-1) || place === this.#stop;
    const boxes = this.#scene.stops.map(({ label, region, weight }, place) => {
      const box = element(
        "span",
        { className: `viewer-box viewer-${weight}`, hidden: !isShown(place) },
        element("i", {}, label),
      );
      box.classList.toggle("viewer-current", place === this.#stop);
      box.style.left = `calc(50% + ${(region.x - x) * zoom}px)`;
      box.style.top = `calc(50% + ${(region.y - y) * zoom}px)`;
      Object.assign(box.style, { width: `${region.width * zoom}px`, height: `${region.height * zoom}px` });
      return box;
    });
    pane.boxes.replaceChildren(...boxes);
  }

  #draw(isSharpened = false) {
    const { x, y, zoom } = this.#camera;
    for (const pane of this.#panes) {
      pane.aim(this.#camera, pane === this.#panes.at(-1) ? movedBy(0, 0) : this.#map);
      this.#drawBoxes(pane);
    }
    const shortfall = this.#panes.map((pane) => pane.shortfall).find(Boolean) ?? "";
    this.#status.textContent = `${Math.round(100 * zoom)} % around (${Math.round(x)}, ${Math.round(y)}). ${shortfall}`;
    clearTimeout(this.#resting);
    if (!isSharpened) this.#resting = setTimeout(() => this.#sharpen(), REST_MILLISECONDS);
  }

  async #sharpen() {
    const resting = this.#resting;
    const outcomes = await Promise.allSettled(this.#panes.map((pane) => pane.sharpen()));
    // If the camera has moved meanwhile, it has a rest of its own to come.
    this.#draw(resting === this.#resting);
    const failure = outcomes.find((outcome) => outcome.status === "rejected");
    if (failure) this.#status.append(` No sharper picture: ${failure.reason.message}`);
  }
}
