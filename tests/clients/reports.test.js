// The HTML reports in headless Chromium: at desktop and phone width, and in print.
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { cli, fixture, launch } from "./support.js";

const [browser, root] = [await launch(), mkdtempSync(join(tmpdir(), "reports-"))];
after(() => browser.close().then(() => rmSync(root, { recursive: true })));
const NAME = `<u>${"long".repeat(30)}`;

function lay(files) {
  for (const [path, name] of Object.entries(files)) cpSync(fixture(name), join(root, path));
}

/** Opens a report, which must load nothing, show every picture, keep names as text and fit each width. */
async function open(...args) {
  const path = join(root, `${args[0]}.html`);
  cli(...args, "--html", path);
  const [page, requests] = [await browser.newPage(), []];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(path).href);
  assert.equal(requests.filter((url) => !url.startsWith("data:")).length, 1);
  assert.ok(await page.evaluate(() => [...document.images].every((image) => image.naturalWidth > 0)));
  assert.equal(await page.locator("u, script").count(), 0);
  assert.ok((await page.textContent("body")).includes(NAME));
  for (const [width, media] of [
    [1280, "screen"],
    [375, "screen"],
    [700, "print"],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ media });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, media);
  }
  return page;
}

test("the case report shows a re-use beside its source, a timeline, digests and what was skipped", async () => {
  lay({
    "case/first/photo.jpg": "photo.jpg",
    [`case/second/${NAME}.jpg`]: "repost.jpg",
    "case/third/other.jpg": "other.jpg",
    "case/third/locked.pdf": "parts/locked.pdf",
  });
  const page = await open("review", join(root, "case"));
  const [own, source] = await Promise.all([0, 1].map((i) => page.locator(".exhibit img").nth(i).boundingBox()));
  assert.ok(own.y === source.y && own.x + own.width <= source.x);
  assert.match(await page.textContent(".exhibit"), /first.photo\.jpg.*Re-used picture/s);
  assert.match(await page.textContent("body"), /Timeline.*Not examined.*locked\.pdf.*encrypted.*image-forensics \d/s);
  assert.ok((await page.textContent(".digests")).includes(cli("hashes", fixture("photo.jpg")).sha256));
});

test("the report of a test run shows before, after and diff", async () => {
  lay({
    [`a/${NAME}.png`]: "page-before.png",
    [`b/${NAME}.png`]: "page-after.png",
    "a/same.png": "page-before.png",
    "b/same.png": "page-before.png",
  });
  const page = await open("diff", join(root, "a"), join(root, "b"));
  assert.equal(await page.locator("img").count(), 3);
  assert.match(await page.textContent("body"), /1 changed.*3 rows inserted/s);
});
