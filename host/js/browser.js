import { Runner } from "./sandbox.js";

// A worker made from a blob inherits the page's content security policy; one made from a URL does not.
const loader = `import ${JSON.stringify(new URL("browser-worker.js", import.meta.url))};`;
const script = URL.createObjectURL(new Blob([loader], { type: "text/javascript" }));

/** @type {import("./sandbox.js").Start} */
function start(onMessage, onError) {
  const worker = new Worker(script, { type: "module" });
  worker.onmessage = ({ data }) => onMessage(data);
  worker.onerror = onError;
  return { post: (message) => worker.postMessage(message), end: () => worker.terminate() };
}

/** The component, in a Web Worker. */
export class Sandbox extends Runner {
  /** @param {import("./sandbox.js").Limits} limits */
  constructor(limits = {}) {
    super(start, limits);
  }
}
