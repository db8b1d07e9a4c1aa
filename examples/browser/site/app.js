// The two slots, and the ways to fill them.
import { compared, described, element } from "./render.js";
import { run } from "./sandbox.js";

/** @typedef {{ node: Element, file?: File, description?: import("./render.js").Description }} Slot */

/** @type {Slot[]} */
const slots = [...document.querySelectorAll(".slot")].map((node) => ({ node }));
const pair = /** @type {HTMLElement} */ (document.querySelector("#pair"));

const working = () => element("p", { className: "note" }, "Working…");
const failed = (/** @type {Error} */ error) => [element("p", { className: "error", role: "alert" }, error.message)];

async function showPair() {
  const [files, both] = [slots.flatMap((slot) => slot.file ?? []), slots.flatMap((slot) => slot.description ?? [])];
  pair.hidden = both.length < 2;
  pair.replaceChildren(working());
  if (pair.hidden) return;
  const nodes = await run("compare", files).then((comparison) => compared(both, comparison), failed);
  if (slots.every((slot, i) => slot.file === files[i])) pair.replaceChildren(...nodes);
}

/** @param {Slot} slot @param {File} [file] */
async function fill(slot, file) {
  const result = /** @type {Element} */ (slot.node.querySelector(".result"));
  Object.assign(slot, { file, description: undefined });
  showPair();
  if (!file) {
    slot.node.querySelector("input")?.focus();
    return result.replaceChildren();
  }
  const title = element(
    "div",
    { className: "title" },
    element("h2", {}, file.name),
    element("button", { onclick: () => fill(slot) }, "Remove"),
  );
  result.replaceChildren(title, working());
  const outcome = await run("describe", [file]).catch((/** @type {Error} */ error) => error);
  // A later file may have taken the slot meanwhile.
  if (slot.file !== file) return;
  result.lastChild?.replaceWith(...(outcome instanceof Error ? failed(outcome) : described(file, outcome)));
  slot.description = outcome instanceof Error ? undefined : outcome;
  showPair();
}

/** Two files fill both slots. One goes where it was put, or else to the first that is free.
 * @param {Iterable<File>} given @param {EventTarget | null} target */
function accept([...given], target = null) {
  const chosen =
    slots.find((slot) => target instanceof Node && slot.node.contains(target)) ??
    slots.find((slot) => !slot.description) ??
    slots[1];
  for (const [i, file] of given.slice(0, 2).entries()) fill(given.length > 1 ? slots[i] : chosen, file);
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
  accept(event.dataTransfer?.files ?? [], event.target);
};
for (const button of document.querySelectorAll("nav button")) {
  const load = async (/** @type {string} */ name) => new File([await (await fetch(`samples/${name}`)).blob()], name);
  button.addEventListener("click", async () =>
    accept(await Promise.all(button.getAttribute("data-samples")?.split(" ").map(load) ?? [])),
  );
}
