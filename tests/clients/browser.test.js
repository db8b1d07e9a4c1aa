// The demo in headless Chromium, and the diff on Chromium's own screenshots. Build the demo first.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { DIST, serve } from "../../examples/browser/serve.js";
import { cli, fixture, launch } from "./support.js";

const [browser, { server, url }] = await Promise.all([launch(), serve(0)]);
const served = new Set();
server.on("request", (request) => served.add(request.url));
after(() => browser.close().then(() => server.close()));

async function open(options) {
  const page = await browser.newPage(options);
  await page.goto(url);
  const put = (name, buffer) =>
    page.setInputFiles("#first input", { name, mimeType: "application/octet-stream", buffer });
  const showsHashesOf = async (name) => {
    await put(name, readFileSync(fixture(name)));
    await page.waitForSelector("#first .hashes");
    const { sha256, phash, dhash, ahash, pdq } = cli("hashes", fixture(name), "-a", "dhash,ahash,pdq");
    assert.deepEqual(await page.locator("#first .hashes dd").allTextContents(), [sha256, phash, dhash, ahash, pdq]);
  };
  return { page, put, showsHashesOf };
}

test("hashes equal the CLI's, errors pass, markup stays text, and the download is small", async (t) => {
  const { page, put, showsHashesOf } = await open();
  const requests = [];
  page.context().on("request", (request) => requests.push(request.url()));
  await put("broken.jpg", Buffer.from("\xff\xd8\xff\xe0", "latin1"));
  assert.match(await page.textContent("#first .error"), /JPEG file cannot be read/);
  await showsHashesOf("photo.jpg");
  await showsHashesOf("formats/exif.heic");
  await put(
    "<u>.jpg",
    Buffer.from(readFileSync(fixture("photo.jpg"), "latin1").replace("Firmware 1.2", "<u>owned</u>"), "latin1"),
  );
  await page.getByText("<u>owned</u>").waitFor();
  assert.equal(await page.locator("u").count(), 0);

  const bytes = [...served].reduce(
    (sum, path) => sum + gzipSync(readFileSync(join(DIST, path === "/" ? "index.html" : path))).length,
    0,
  );
  t.diagnostic(`compressed download: ${bytes} bytes`);
  assert.ok(bytes > 500_000 && bytes < 2_500_000);
  await showsHashesOf("formats/exif.avif");
  assert.deepEqual(
    requests.filter((request) => !request.replace("blob:", "").startsWith(url)),
    [],
  );
});

test("the policy keeps the page and its worker from any other origin", async (t) => {
  const { page, showsHashesOf } = await open();
  const other = await serve(0);
  t.after(() => other.server.close());
  await showsHashesOf("other.jpg");
  for (const scope of [page, page.workers()[0]]) {
    assert.equal(
      await scope.evaluate(
        (target) =>
          fetch(target, { mode: "no-cors" }).then(
            () => "sent",
            () => "blocked",
          ),
        other.url,
      ),
      "blocked",
    );
  }
});

test("a worker that hangs or traps is replaced", async () => {
  const { page, put, showsHashesOf } = await open();
  await page.clock.install();
  await showsHashesOf("other.jpg");
  await page.workers()[0].evaluate(() => {
    globalThis.onmessage = () => postMessage({ started: true });
  });
  await put("slow.jpg", readFileSync(fixture("photo.jpg")));
  while (!(await page.isVisible("#first .error"))) await page.clock.fastForward(31_000);
  assert.match(await page.textContent("#first .error"), /was stopped/);
  await showsHashesOf("photo.jpg");
  const worker = page.workers().at(-1);
  await worker.evaluate(async (script) => {
    (await import(script)).jobs.describe = () => {
      throw new WebAssembly.RuntimeError("unreachable");
    };
  }, `${url}worker.js`);
  await put("trap.jpg", readFileSync(fixture("photo.jpg")));
  assert.match(await page.textContent("#first .error"), /crashed/);
  await showsHashesOf("other.jpg");
});

test("two images are compared, by keyboard and on a phone", async () => {
  const { page } = await open({ viewport: { width: 375, height: 700 } });
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  assert.equal(await page.textContent("#pair h2"), "Partly the same picture");
  await page.getByRole("slider").press("Home");
  assert.match(await page.getAttribute(".stack", "style"), /--split: 0%/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
});

test("a taller header and a recoloured button are one shift and one region", async (t) => {
  const [page, folder] = [
    await browser.newPage({ viewport: { width: 900, height: 600 } }),
    mkdtempSync(join(tmpdir(), "shots-")),
  ];
  t.after(() => rmSync(folder, { recursive: true }));
  const text = (from) =>
    Array.from({ length: 12 }, (_, i) => `<p>Parcel ${from + i * 37} leaves the depot on day ${i}.</p>`).join("");
  for (const fullPage of [true, false]) {
    const shots = [];
    for (const [header, colour] of [
      [60, "#2563eb"],
      [63, "#dc2626"],
    ]) {
      await page.setContent(`<body style="margin:0;font:16px sans-serif"><header style="height:${header}px;background:#123;color:#fff">Orders</header>
        ${text(100)}<button style="display:block;margin:20px;width:150px;height:40px;border:0;background:${colour};color:#fff">Track</button>${text(900)}`);
      shots.push(join(folder, `${header}.png`));
      await page.screenshot({ path: shots.at(-1), fullPage });
    }
    const { shifts, regions } = cli("diff", ...shots);
    assert.deepEqual(
      shifts.map(({ kind, y, height }) => [kind, y, height]),
      [["inserted", 60, 3]],
    );
    assert.deepEqual(
      regions.map(({ pixels, ...box }) => box),
      [await page.locator("button").boundingBox()],
    );
  }
});
