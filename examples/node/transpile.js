// node examples/node/transpile.js EXPORT_DIR: turns the exported components into ES modules.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const jco = fileURLToPath(new URL("../../node_modules/.bin/jco", import.meta.url));
const [exported, out = fileURLToPath(new URL("generated", import.meta.url))] = process.argv.slice(2);
for (const name of ["analysis", "extended"]) {
  const options = ["--out-dir", out, "--instantiation", "async", "--no-nodejs-compat", "--quiet"];
  execFileSync(process.execPath, [jco, "transpile", join(exported, `${name}.wasm`), ...options], { stdio: "inherit" });
}
