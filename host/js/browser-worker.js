import { work } from "./worker.js";

const take = work((url) => WebAssembly.compileStreaming(fetch(url)), postMessage);
self.onmessage = ({ data }) => take(data);
// So that a later file needs no network.
take("load");
