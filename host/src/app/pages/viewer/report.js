// Opens a report's pictures in the viewer. They are the images that the page shows or hides anyway.
import { button, element } from "./dom.js";
import { Viewer } from "./viewer.js";

/** @param {HTMLImageElement} image @returns {import("./pane.js").Tile} */
function tileOf(image) {
  const [x, y, width, height] = `${image.dataset.region}`.split(" ").map(Number);
  const { howToRead, howItMisleads } = image.dataset;
  const [pixelsAcross, isExact] = [Number(image.getAttribute("width")), image.src.startsWith("data:image/png")];
  return { url: image.src, region: { x, y, width, height }, pixelsAcross, isExact, howToRead, howItMisleads };
}

/** @param {HTMLElement} root @param {string} name @param {number} side @returns {import("./pane.js").Picture} */
function pictureIn(root, name, side) {
  const images = [...root.querySelectorAll("img")].filter((image) => image.dataset.side === `${side}`);
  const area = (/** @type {import("./pane.js").Tile} */ { region }) => region.width * region.height;
  const tiles = (/** @type {string} */ view) => images.filter((image) => image.dataset.view === view).map(tileOf);
  const whole = async (/** @type {string} */ view) => tiles(view).sort((a, b) => area(b) - area(a));
  return { name, views: images.map((image) => `${image.dataset.view}`), whole };
}

/** @param {HTMLElement} root @param {HTMLImageElement} [clicked] */
function openViewer(root, clicked) {
  /** @type {{title: string, pictures: string[], map: number[] | null, stops: import("./viewer.js").Stop[]}} */
  const { title, pictures, map, stops } = JSON.parse(`${root.dataset.scene}`);
  const viewer = new Viewer(
    { pictures: pictures.map((name, side) => pictureIn(root, name, side)), map, stops },
    clicked?.dataset.view,
  );
  const heading = element(
    "div",
    { className: "viewer-heading" },
    element("b", {}, title),
    button("Close", () => dialog.close()),
  );
  const dialog = element(
    "dialog",
    { className: "viewer-dialog", ariaLabel: title, onclose: () => dialog.remove() },
    heading,
    viewer.node,
  );
  document.body.append(dialog);
  dialog.showModal();
  viewer.focus();
  const label = clicked?.closest("[data-label]")?.getAttribute("data-label");
  viewer.goTo(stops.findIndex((stop) => stop.label === label));
}

for (const root of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-scene]"))) {
  root.style.setProperty("--zoom-cursor", "zoom-in");
  root.querySelector(".opener")?.append(button("Open in the viewer", () => openViewer(root)));
  root.onclick = ({ target }) => {
    if (target instanceof HTMLImageElement && target.dataset.side) openViewer(root, target);
  };
}
