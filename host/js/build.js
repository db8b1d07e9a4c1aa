// node host/js/build.js: builds the npm library into target/js/image-forensics-wasm. It has jco's bindings, the wrapper in this folder, and types.
// IMAGE_FORENSICS names a binary to take the components from; otherwise cargo builds one.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const [source, out, exported] = ["host/js", "target/js/image-forensics-wasm", "target/components"].map((folder) =>
  join(root, folder),
);
const generated = join(source, "generated");

/** @param {string[]} command */
function run([program, ...rest]) {
  execFileSync(program, rest, { cwd: root, stdio: ["ignore", "pipe", "inherit"], encoding: "utf8" });
}

/** @param {string} name @param {string} script */
const tool = (name, script) => [process.execPath, join(root, "node_modules", name, script)];

for (const folder of [out, generated]) rmSync(folder, { recursive: true, force: true });
const binary = process.env.IMAGE_FORENSICS ? [process.env.IMAGE_FORENSICS] : ["cargo", "run", "--"];
run([...binary, "component", "export", exported]);
for (const name of ["analysis", "extended", "documents", "pages", "places", "provenance"]) {
  const options = ["--out-dir", generated, "--instantiation", "async", "--no-nodejs-compat", "--quiet"];
  run([...tool(".bin", "jco"), "transpile", join(exported, `${name}.wasm`), ...options]);
}
// Each component has left only those types of a shared interface that it uses. The WIT has them all.
const types = join(exported, "types");
for (const world of ["analysis", "documents", "pages", "provenance"]) {
  run([...tool(".bin", "jco"), "types", join(root, "wit"), "--world-name", world, "--out-dir", types, "--quiet"]);
}
cpSync(join(types, "interfaces"), join(generated, "interfaces"), { recursive: true });
rmSync(types, { recursive: true });
const scripts = readdirSync(source).filter((name) => name.endsWith(".js") && name !== "build.js");
for (const name of [...scripts, "generated"]) cpSync(join(source, name), join(out, name), { recursive: true });
run([...tool("typescript", "bin/tsc"), "--project", source, "--outDir", out]);
cpSync(join(root, "LICENSE"), join(out, "LICENSE"));
cpSync(join(root, "docs/embedding.md"), join(out, "README.md"));
const version = /^version = "(.+)"/m.exec(readFileSync(join(root, "Cargo.toml"), "utf8"))?.[1];
const manifest = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
writeFileSync(join(out, "package.json"), JSON.stringify({ ...manifest, version }, null, 2));
