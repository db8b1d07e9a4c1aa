// node tests/bench/test-run.js PHOTO COUNT A B: two folders of Chromium screenshots. Each pair differs in a figure, and
// every fourth also in the height of its header.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";

const [photo, count, ...folders] = process.argv.slice(2);
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const picture = `<img width="400" align="right" src="data:image/jpeg;base64,${readFileSync(photo, "base64")}">`;
for (let i = 0; i < Number(count); i++) {
  const lines = Array.from({ length: 16 }, (_, n) => `<p>Parcel ${(i + 3) * n * 7919} left the depot on day ${n}.</p>`);
  for (const [version, folder] of folders.entries()) {
    const header = `<header style="height:${i % 4 ? 60 : 60 + 3 * version}px;background:#123;color:#fff">Orders</header>`;
    await page.setContent(
      `<body style="margin:0;font:17px sans-serif">${header}${picture}<h1>Total ${i * 977 + version}</h1>${lines.join("")}`,
    );
    await page.screenshot({ path: join(folder, `${i}.png`) });
  }
}
await browser.close();
