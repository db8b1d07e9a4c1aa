import { readFile } from "node:fs/promises";
import { parentPort } from "node:worker_threads";
import { work } from "./worker.js";

const compile = async (/** @type {URL} */ url) => WebAssembly.compile(await readFile(url));
parentPort?.on(
  "message",
  work(compile, (message) => parentPort?.postMessage(message)),
);
