// node tests/bench/pixelmatch.js A B OUT: pixelmatch as its users call it. Prints the count.
import { readFileSync, writeFileSync } from "node:fs";
import pixelmatch from "pixelmatch";
import { PNG } from "pngjs";

const [a, b] = process.argv.slice(2, 4).map((path) => PNG.sync.read(readFileSync(path)));
const diff = new PNG({ width: a.width, height: a.height });
console.log(pixelmatch(a.data, b.data, diff.data, a.width, a.height, { threshold: 0.1 }));
writeFileSync(process.argv[4], PNG.sync.write(diff));
