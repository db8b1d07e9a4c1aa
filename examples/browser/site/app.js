// The two slots, and the ways to fill them.
import { compared } from "./comparison.js";
import { described, exifFields, inspected } from "./description.js";
import { element, note } from "./elements.js";
import { Sandbox } from "./image-forensics-wasm/browser.js";

const sandbox = new Sandbox();

/**
 * @typedef {object} Slot
 * @property {Element} node
 * @property {File} [file]
 * @property {Promise<unknown>} [working] Until the file is described, or has failed.
 * @property {import("./description.js").Description} [description]
 */

/** @type {Slot[]} */
const slots = [...document.querySelectorAll(".slot")].map((node) => ({ node }));
const [pair, message, offline] = ["#pair", "#message", "#offline"].map(
  (id) => /** @type {HTMLElement} */ (document.querySelector(id)),
);

const failed = (/** @type {Error} */ error) => [element("p", { className: "error", role: "alert" }, error.message)];

function say(text = "") {
  Object.assign(message, { textContent: text, hidden: !text });
  if (text) message.scrollIntoView({ block: "nearest" });
}

async function showPair() {
  const [files, both] = [slots.flatMap((slot) => slot.file ?? []), slots.flatMap((slot) => slot.description ?? [])];
  pair.hidden = both.length < 2;
  pair.replaceChildren(note("Working…"));
  if (pair.hidden) return;
  const nodes = await sandbox.run("compare", files).then((comparison) => compared(both, comparison), failed);
  if (slots.some((slot, i) => slot.file !== files[i])) return;
  pair.replaceChildren(...nodes);
  pair.firstElementChild?.scrollIntoView({ block: "nearest" });
}

/** @param {Slot} slot @param {File} file @param {import("./description.js").Description} description */
async function showFindings(slot, file, description) {
  // The comparison goes first.
  await Promise.allSettled(slots.map(({ working }) => working));
  if (slot.file !== file) return;
  const nodes = await sandbox.run("inspect", [file]).then((inspection) => inspected(description, inspection), failed);
  if (slot.file === file) slot.node.querySelector(".findings")?.replaceChildren(...nodes);
}

/** @param {Slot} slot @param {File} [file] */
async function fill(slot, file) {
  const result = /** @type {Element} */ (slot.node.querySelector(".result"));
  const working = file && sandbox.run("describe", [file]).catch((/** @type {Error} */ error) => error);
  Object.assign(slot, { file, working, description: undefined });
  showPair();
  if (!file || !working) {
    slot.node.querySelector("input")?.focus();
    return result.replaceChildren();
  }
  const remove = element("button", { onclick: () => fill(slot) }, "Remove");
  result.replaceChildren(
    element("div", { className: "title" }, element("h2", {}, file.name), remove),
    note("Working…"),
  );
  const outcome = await working;
  // A later file may have taken the slot meanwhile.
  if (slot.file !== file) return;
  slot.working = undefined;
  if (outcome instanceof Error) {
    result.lastChild?.replaceWith(...failed(outcome));
    const nodes = await sandbox.run("exif", [file]).then(
      (exif) => exifFields(exif, []),
      () => [],
    );
    return slot.file === file ? result.append(...nodes) : undefined;
  }
  result.lastChild?.replaceWith(...described(file, outcome));
  slot.description = outcome;
  showPair();
  showFindings(slot, file, outcome);
}

/** Two files fill both slots. One goes where it was put, or else to the first that is free.
 * @param {Iterable<File>} given @param {EventTarget | null} target */
function accept([...given], target = null) {
  const aimed = slots.find((slot) => target instanceof Node && slot.node.contains(target));
  const free = slots.find((slot) => !slot.working && !slot.description);
  const chosen = aimed?.working ? (free ?? aimed) : (aimed ?? free);
  if (given.length > 1) {
    say(
      given.length > 2
        ? `Two images are compared at a time, so the first two of these ${given.length} were taken.`
        : "",
    );
    for (const [i, slot] of slots.entries()) fill(slot, given[i]);
  } else if (given.length === 1) {
    say(chosen ? "" : "Two images are compared at a time. Remove one, or drop the third on the one that it replaces.");
    if (chosen) fill(chosen, given[0]);
  }
}

for (const input of document.querySelectorAll("input")) {
  input.onchange = () => {
    accept(input.files ?? [], input);
    input.value = "";
  };
}
document.onpaste = (event) => accept(event.clipboardData?.files ?? []);
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const hasFolder = [...(event.dataTransfer?.items ?? [])].some((item) => item.webkitGetAsEntry()?.isDirectory);
  if (hasFolder) say("This page takes one or two image files, not a folder. The command line searches folders.");
  else accept(event.dataTransfer?.files ?? [], event.target);
};
for (const button of document.querySelectorAll("nav button")) {
  const load = async (/** @type {string} */ name) => new File([await (await fetch(`samples/${name}`)).blob()], name);
  button.addEventListener("click", async () =>
    accept(await Promise.all(button.getAttribute("data-samples")?.split(" ").map(load) ?? [])),
  );
}

// A browser offers service workers only to pages from https or this machine, and may refuse them.
navigator.serviceWorker?.register("offline.js").then(
  () => navigator.serviceWorker.ready.then(() => offline.removeAttribute("hidden")),
  () => {},
);
