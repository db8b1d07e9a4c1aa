// node tests/bench/screenshots.js PHOTO A B: two Chromium screenshots of a long page, 2560 x 12000, with some figures changed.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [photo, ...paths] = process.argv.slice(2);
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, deviceScaleFactor: 2 });
const picture = `<img width="400" src="data:image/jpeg;base64,${readFileSync(photo, "base64")}">`;
for (const [version, path] of paths.entries()) {
  const card = (
    /** @type {number} */ i,
  ) => `<div style="height:300px;display:flex;gap:30px;background:hsl(${i * 40} 30% 97%)">${i % 3 ? "" : picture}
    <p><b>Order ${i * 977}</b> ${Array.from({ length: 24 }, (_, n) => `parcel ${(i + 3) * n * 7919} left on day ${n + (i % 5 ? 0 : version)},`).join(" ")}</p></div>`;
  await page.setContent(
    `<body style="margin:0;font:17px/1.6 sans-serif">${Array.from({ length: 20 }, (_, i) => card(i)).join("")}`,
  );
  await page.screenshot({ path, fullPage: true });
}
await browser.close();
