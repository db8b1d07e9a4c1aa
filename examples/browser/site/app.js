// The two slots, and the ways to fill them.
import { compared } from "./comparison.js";
import { described, documentFields, exifFields, inspected } from "./description.js";
import { note } from "./elements.js";
import { sandbox } from "./sandbox.js";
import { element } from "./viewer/dom.js";

/**
 * @typedef {object} Slot
 * @property {Element} node
 * @property {File} [file]
 * @property {"working" | "done" | "failed"} [state]
 * @property {Promise<unknown>} [describing]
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
  const nodes = await sandbox.run("compare", files).then((comparison) => compared(files, both, comparison), failed);
  if (slots.some((slot, i) => slot.file !== files[i])) return;
  pair.replaceChildren(...nodes);
  pair.firstElementChild?.scrollIntoView({ block: "nearest" });
}

/** Gives the findings, or else the reason. @param {File} file */
const inspect = (file) => sandbox.run("inspect", [file]).catch((/** @type {Error} */ error) => error);

/** What is no picture may be a document, or still have its EXIF. @param {File} file @param {Error} refusal */
async function otherFile(file, refusal) {
  const inspection = await inspect(file);
  if (!(inspection instanceof Error) && inspection.document) {
    const findings = element("div", { className: "findings" }, ...inspected(file, inspection));
    return { isRead: true, nodes: [documentFields(inspection.document), element("h3", {}, "Findings"), findings] };
  }
  const exif = await sandbox.run("exif", [file]).then(
    (exif) => exifFields(exif, []),
    () => [],
  );
  return { isRead: false, nodes: [...failed(inspection instanceof Error ? inspection : refusal), ...exif] };
}

/** A later file may take the slot at any step. @param {Slot} slot @param {File} file @param {Element} placeholder */
async function examine(slot, file, placeholder) {
  const describing = sandbox.run("describe", [file]).catch((/** @type {Error} */ error) => error);
  slot.describing = describing;
  const description = await describing;
  if (slot.file !== file) return;
  if (description instanceof Error) {
    const { isRead, nodes } = await otherFile(file, description);
    if (slot.file === file) slot.state = isRead ? "done" : "failed";
    if (isRead && slots.every((slot) => slot.file))
      say("This page compares pictures. The command line also compares documents.");
    return placeholder.replaceWith(...nodes);
  }
  placeholder.replaceWith(...described(file, description));
  slot.description = description;
  showPair();
  // The comparison goes first.
  await Promise.allSettled(slots.map(({ describing }) => describing));
  const inspection = slot.file === file && (await inspect(file));
  if (!inspection || slot.file !== file) return;
  slot.node
    .querySelector(".findings")
    ?.replaceChildren(...(inspection instanceof Error ? failed(inspection) : inspected(file, inspection)));
  slot.state = "done";
}

/** @param {Slot} slot @param {File} [file] */
function fill(slot, file) {
  const result = /** @type {Element} */ (slot.node.querySelector(".result"));
  Object.assign(slot, { file, state: file && "working", description: undefined });
  showPair();
  if (!file) {
    slot.node.querySelector("input")?.focus();
    return result.replaceChildren();
  }
  const [remove, placeholder] = [element("button", { onclick: () => fill(slot) }, "Remove"), note("Working…")];
  result.replaceChildren(element("div", { className: "title" }, element("h2", {}, file.name), remove), placeholder);
  examine(slot, file, placeholder);
}

/** Two files fill both slots. One goes where it was put, or else to the first that is free.
 * @param {Iterable<File>} given @param {EventTarget | null} target */
function accept([...given], target = null) {
  const aimed = slots.find((slot) => target instanceof Node && slot.node.contains(target));
  const free = slots.find((slot) => !slot.state || slot.state === "failed");
  // The page shifts while a file is worked on, so a second one that lands on it is not meant to replace it.
  const chosen = aimed?.state === "working" ? (free ?? aimed) : (aimed ?? free);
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

for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll(".drop input"))) {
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
