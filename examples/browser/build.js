// Builds the static site into dist/ and, with --serve, serves it on loopback.
// IMAGE_FORENSICS names a binary to take the components from; otherwise cargo builds one.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { DIST, serve } from "./serve.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const exported = mkdtempSync(join(tmpdir(), "components-"));
const [program, ...lead] = process.env.IMAGE_FORENSICS
  ? [process.env.IMAGE_FORENSICS]
  : ["cargo", "run", "--release", "--"];
execFileSync(program, [...lead, "component", "export", exported], {
  cwd: root,
  stdio: ["ignore", "ignore", "inherit"],
});
execFileSync(process.execPath, [join(root, "examples/node/transpile.js"), exported], { stdio: "inherit" });
rmSync(exported, { recursive: true });

rmSync(DIST, { recursive: true, force: true });
cpSync(join(root, "examples/browser/site"), DIST, { recursive: true });
cpSync(join(root, "examples/node/wasi.js"), join(DIST, "generated/wasi.js"));
const generated = join(root, "examples/node/generated");
for (const name of readdirSync(generated).filter((name) => /\.(js|wasm)$/.test(name))) {
  cpSync(join(generated, name), join(DIST, "generated", name));
}
for (const name of ["photo.jpg", "repost.jpg", "edited.jpg", "page-before.png", "page-after.png"]) {
  cpSync(join(root, "fixtures", name), join(DIST, "samples", name));
}
const files = readdirSync(DIST, { recursive: true, encoding: "utf8" }).filter((name) => name.includes("."));
writeFileSync(join(DIST, "files.json"), JSON.stringify(["./", ...files.map((name) => name.replaceAll(sep, "/"))]));
console.log(process.argv.includes("--serve") ? `Serving ${(await serve(8000)).url}` : `Built ${DIST}`);
