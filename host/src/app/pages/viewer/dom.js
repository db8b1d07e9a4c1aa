// Builds elements. Strings only ever become text nodes, so a stranger's text stays text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** @param {string} label @param {() => void} onclick @param {string} [name] It is read out instead of a mere sign. */
export const button = (label, onclick, name) =>
  element("button", { type: "button", onclick, ...(name && { ariaLabel: name, title: name }) }, label);
