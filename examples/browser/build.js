// Builds the static site into dist/ and, with --serve, serves it on loopback.
import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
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
const files = readdirSync(DIST, { recursive: true, encoding: "utf8" }).filter((name) => name.includes("."));
writeFileSync(join(DIST, "files.json"), JSON.stringify(["./", ...files.map((name) => name.replaceAll(sep, "/"))]));
console.log(process.argv.includes("--serve") ? `Serving ${(await serve(8000)).url}` : `Built ${DIST}`);
