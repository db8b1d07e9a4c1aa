// Builds the static site into dist/ and, with --serve, serves it on loopback.
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import "../../host/js/build.js";
import { DIST, serve } from "./serve.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
rmSync(DIST, { recursive: true, force: true });
cpSync(join(root, "examples/browser/site"), DIST, { recursive: true });
const isForBrowsers = (/** @type {string} */ path) =>
  !/(\.(d\.ts|md|json)|LICENSE|[/\\](node[^/\\]*\.js|interfaces))$/.test(path);
cpSync(join(root, "target/js/image-forensics-wasm"), join(DIST, "image-forensics-wasm"), {
  recursive: true,
  filter: isForBrowsers,
});
for (const name of ["photo.jpg", "repost.jpg", "edited.jpg", "page-before.png", "page-after.png"]) {
  cpSync(join(root, "fixtures", name), join(DIST, "samples", name));
}
for (const name of ["dom.js", "geometry.js", "pane.js", "stops.js", "viewer.js", "viewer.css"]) {
  cpSync(join(root, "host/src/app/pages/viewer", name), join(DIST, "viewer", name));
}
const all = readdirSync(DIST, { recursive: true, encoding: "utf8" }).filter((name) => name.includes("."));
// These components are fetched only when a file needs them.
const files = all.filter((name) => !/generated.(documents|pages|places|provenance)/.test(name));
writeFileSync(join(DIST, "files.json"), JSON.stringify(["./", ...files.map((name) => name.replaceAll(sep, "/"))]));
const digest = all.reduce((hash, name) => hash.update(readFileSync(join(DIST, name))), createHash("sha256"));
const worker = readFileSync(join(DIST, "offline.js"), "utf8");
writeFileSync(join(DIST, "offline.js"), worker.replace("BUILD", digest.digest("hex").slice(0, 16)));
console.log(process.argv.includes("--serve") ? `Serving ${(await serve(8000)).url}` : `Built ${DIST}`);
