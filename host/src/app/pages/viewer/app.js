// The MCP App: it is told a call's arguments and its result, and shows them.
import { connect, opened } from "./bridge.js";
import { paragraph, resultNodes } from "./results.js";

const page = /** @type {HTMLElement} */ (document.querySelector("main"));
let callArguments = {};

connect({
  "ui/notifications/host-context-changed": ({ theme }) => {
    if (theme) document.documentElement.style.colorScheme = theme;
  },
  "ui/notifications/tool-input": (params) => {
    callArguments = params.arguments ?? {};
  },
  "ui/notifications/tool-cancelled": () => page.replaceChildren(paragraph("The call was cancelled.", "warning")),
  "ui/notifications/tool-result": (result) => {
    try {
      page.replaceChildren(...resultNodes(callArguments, opened(result)));
    } catch (error) {
      page.replaceChildren(paragraph(/** @type {Error} */ (error).message, "warning"));
    }
  },
});
