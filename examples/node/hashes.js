// node examples/node/hashes.js IMAGE...: one JSON line for each image. Run host/js/build.js first.
import { readFile } from "node:fs/promises";
import { setFlagsFromString } from "node:v8";
import { Sandbox } from "../../target/js/image-forensics-wasm/node.js";

const MEMORY_PAGES = 16384; // of 64 KiB

setFlagsFromString(`--wasm-max-mem-pages=${MEMORY_PAGES}`);
const sandbox = new Sandbox({ seconds: 30 });

/** @param {Uint8Array} bytes */
async function analyse(bytes) {
  const { format, width, height } = await sandbox.run("facts", [bytes]);
  const { values } = await sandbox.run("hashes", [bytes]);
  return { format, width, height, ...Object.fromEntries(values.map((hash) => [hash.algorithm, hash.hex])) };
}

for (const path of process.argv.slice(2)) {
  const result = await readFile(path)
    .then(analyse)
    .catch((error) => ({ error: error.message }));
  console.log(JSON.stringify(result));
}
