// The HTML reports in headless Chromium: at desktop and phone width, and in print.
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { PNG } from "pngjs";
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
  const [page, requests] = [await browser.newPage({ hasTouch: true }), []];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(path).href);
  assert.equal(requests.filter((url) => !url.startsWith("data:")).length, 1);
  assert.ok(await page.evaluate(() => [...document.images].every((image) => image.naturalWidth > 0)));
  assert.deepEqual([await page.locator("u").count(), await page.locator("script").count()], [0, 1]);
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
  await page.emulateMedia({ media: "screen" });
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
  assert.match(
    await page.textContent(".exhibit"),
    /Re-used picture.*first.photo\.jpg.*mirrored.*likelier original: It shows/s,
  );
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
  assert.equal(await page.locator(".trio img").count(), 3);
  assert.match(await page.textContent("body"), /1 changed.*3 rows inserted/s);
});

/** Gives the colour in the middle of each element, as the reader sees it. */
async function middles(locator) {
  const colours = [];
  for (const node of await locator.all()) {
    const { data, width, height } = PNG.sync.read(await node.screenshot());
    colours.push([...data.subarray(4 * ((height >> 1) * width + (width >> 1))).subarray(0, 3)].join());
  }
  return colours;
}

test("every change of a long page is shown before and after, without a script too, and so is what was left out", async () => {
  const shot = await browser.newPage({ viewport: { width: 1000, height: 600 } });
  for (const side of [0, 1]) {
    const row = (i) => `<div style="height:400px">Item ${i * 7919} costs ${104729 * i}
      <div style="margin:9px ${60 * i + 20}px;width:30px;height:20px;background:rgb(${side ? `0,${i},200` : `200,${i},0`})"></div></div>`;
    const footer = side ? "" : '<footer style="height:90px;background:rgb(0,120,0)"></footer>';
    await shot.setContent(`<body style="margin:0">${Array.from({ length: 14 }, (_, i) => row(i)).join("")}${footer}`);
    await shot.screenshot({ path: join(root, `long${side}/${NAME}.png`), fullPage: true });
    lay({ [`long${side}/cut.jpg`]: "other.jpg" });
  }
  truncateSync(join(root, "long1/cut.jpg"), 9000);
  writeFileSync(join(root, "masks.json"), '{"*.png": [[900, 0, 50, 20]]}');
  const more = ["--masks", join(root, "masks.json"), "--exclude", "drafts"];
  const opened = await open("diff", join(root, "long0"), join(root, "long1"), ...more);
  const page = await browser.newPage({ javaScriptEnabled: false });
  await page.goto(opened.url());
  const expected = Array.from({ length: 14 }, (_, i) => [`200,${i},0`, `0,${i},200`]).flat();
  const pair = page.locator(".pair", { hasText: NAME });
  assert.deepEqual(await middles(pair.locator(".spot:has-text('Changed') .strong rect")), expected);
  assert.equal((await middles(pair.locator(".spot:has-text('Removed') .strong rect")))[0], "0,120,0");
  for (const note of [/Excluded.*drafts/, /Masked.*50 x 20 at \(900, 0\)/, /truncated/])
    assert.match(await page.textContent("body"), note);

  await opened.locator(".pair", { hasText: NAME }).locator(".spot img").nth(13).click();
  assert.match(await opened.textContent(".viewer-finding"), /^7\. Changed/);
  assert.deepEqual(await middles(opened.locator(".viewer-pane")), ["200,6,0", "0,6,200"]);
  await opened.getByLabel("Arrangement").selectOption("blink");
  await opened.waitForSelector(".viewer-first");
});

test("the viewer zooms to single pixels by keyboard and by touch, and names how each view misleads", async () => {
  lay({ [`${NAME}.jpg`]: "edited.jpg" });
  const page = await open("inspect", join(root, `${NAME}.jpg`));
  await page.setViewportSize({ width: 375, height: 700 });
  await page.getByRole("button", { name: "Open in the viewer" }).press("Enter");
  const camera = async () => (await page.textContent(".viewer-status")).match(/\d+/g).map(Number);
  await page.waitForSelector(".viewer-layer img");
  await page.keyboard.press("n");
  assert.match(await page.textContent(".viewer-finding"), /^1\. Region with its own JPEG grid/);
  const [zoom, x, y] = await camera();
  await page.keyboard.press("ArrowRight");
  assert.ok((await camera())[1] > x && (await camera())[2] === y);
  const touch = await page.context().newCDPSession(page);
  const fingers = (apart) => [150 - apart, 150 + apart].map((x, id) => ({ x, y: 350, id }));
  for (const [type, touchPoints] of [
    ["touchStart", fingers(20)],
    ["touchMove", fingers(60)],
    ["touchEnd", []],
  ]) {
    await touch.send("Input.dispatchTouchEvent", { type, touchPoints });
  }
  assert.ok(Math.abs((await camera())[0] / zoom - 3) < 0.1);
  for (const _ of Array(6)) await page.getByRole("button", { name: "Zoom in" }).tap();
  assert.equal((await camera())[0], 4800);
  const guides = new Set();
  for (const view of ["ela", "noise", "level_sweep", "gradient", "pca"]) {
    await page.getByLabel("View", { exact: true }).selectOption(view);
    guides.add((await page.textContent(".viewer-guide")).split("How it misleads: ")[1].length);
  }
  assert.equal(guides.size, 5);
  await page.keyboard.press("Escape");
  await page.waitForSelector("dialog", { state: "detached" });
});

test("a signature stands at the top, and neither a broken one nor a missing list is put on the signer", async () => {
  lay({ [`${NAME}.jpg`]: "signed.jpg", "trust/test-ca.pem": "test-ca.pem" });
  const [path, trusting] = [join(root, `${NAME}.jpg`), ["--trust-dir", join(root, "trust")]];
  const trusted = await open("inspect", path, ...trusting);
  assert.match(await trusted.textContent(".opening"), /from a trusted signer/);
  assert.match(await trusted.textContent("#content_credentials"), /Created \(c2pa\.created\)/);
  assert.match(await (await open("inspect", path)).textContent("#content_credentials"), /nothing against the signer/);
  const bytes = readFileSync(path);
  bytes[bytes.length - 20] ^= 1;
  writeFileSync(path, bytes);
  const broken = await (await open("inspect", path, ...trusting)).textContent("body");
  assert.ok(broken.includes("Broken Content Credentials") && !/trusted by|trusted signer/.test(broken));
});

test("the timeline calls only that picture outside the dates which is", async () => {
  lay({ [`day/a/${NAME}.jpg`]: "week/C11/break-in.jpg", "day/b/noon.jpg": "week/C07/roof.jpg" });
  const page = await open("review", join(root, "day"), "--not-after", "2024-06-18T18:00");
  assert.match(await page.textContent(".timeline"), /long\.jpg \(outside its dates\); b.noon\.jpgNot after/);
});
