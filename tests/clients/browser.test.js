// The demo in headless Chromium, and the diff on Chromium's own screenshots. Build the demo first.
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, extname, join } from "node:path";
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
    await page.waitForSelector("#first .absent");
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
  await page.waitForSelector("#first .absent");
  assert.equal(await page.locator("u").count(), 0);

  // The component for the rarer formats arrives in the background, and others only when a file needs them.
  assert.ok(![...served].some((path) => /documents\.core|pages|provenance/.test(path)));
  const bytes = [...served]
    .filter((path) => !/extended|places|samples/.test(path))
    .reduce((sum, path) => sum + gzipSync(readFileSync(join(DIST, path === "/" ? "index.html" : path))).length, 0);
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
  }, `${url}image-forensics-wasm/jobs.js`);
  await put("trap.jpg", readFileSync(fixture("photo.jpg")));
  assert.match(await page.textContent("#first .error"), /crashed/);
  await showsHashesOf("other.jpg");
});

test("two images are compared, by keyboard and on a phone", async () => {
  const { page } = await open({ viewport: { width: 375, height: 700 } });
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  assert.equal(await page.textContent("#pair h2"), "Partly the same picture");
  await page.getByLabel("Arrangement").selectOption("slider");
  await page.getByRole("slider").press("Home");
  assert.match(await page.getAttribute("#pair .viewer-stage", "style"), /--split: 0%/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
});

/** Each file is a name and its bytes. */
function drop(page, selector, ...files) {
  const listed = files.map(([name, bytes = readFileSync(fixture(name))]) => [name, [...bytes]]);
  return page.evaluate(
    ([selector, listed]) => {
      const dataTransfer = new DataTransfer();
      for (const [name, bytes] of listed) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.querySelector(selector).dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    },
    [selector, listed],
  );
}

test("a repost is outlined on both pictures, aligned under the slider, and scrolled to", async () => {
  const { page } = await open({ viewport: { width: 375, height: 700 } });
  await drop(page, "#first", ["photo.jpg"]);
  await page.waitForSelector("#first .absent");
  await page.locator("#second").scrollIntoViewIfNeeded();
  await drop(page, "#second", ["repost.jpg"]);
  assert.match(await page.textContent("#pair h2 + p"), /Mirrored.*laid over the other, 1 region changed/);
  const { y } = await page.locator("#pair h2").boundingBox();
  assert.ok(y >= 0 && y < 400, `${y}`);
  assert.equal(await page.locator(".shared .box").count(), 2);
  // The repost is the mirror image of 480 of the photo's 640 columns, which leaves 40 on its left.
  await page.getByLabel("Arrangement").selectOption("slider");
  await page.locator("#pair .viewer-status", { hasText: "%" }).waitFor();
  const [first, second] = await Promise.all(
    [0, 1].map((i) => page.locator("#pair .viewer-layer img:first-child").nth(i).boundingBox()),
  );
  assert.ok(Math.abs(first.width / second.width - 640 / 480) < 0.02);
  assert.ok(Math.abs((second.x - first.x) / first.width - 40 / 640) < 0.01);
});

test("one file gets its findings, and its EXIF even without pixels", async () => {
  const { page, put } = await open();
  await put("edited.jpg", readFileSync(fixture("edited.jpg")));
  assert.match(await page.textContent("#first .finding.strong:has-text('Copied region')"), /Bear in mind/);
  await page.waitForSelector("#first .viewer-box");
  assert.deepEqual((await page.locator("#first .viewer-box").allTextContents()).slice(0, 3), ["1", "2a", "2b"]);
  const photo = readFileSync(fixture("photo.jpg"));
  await put("head.jpg", photo.subarray(0, photo.lastIndexOf(Buffer.from([0xff, 0xc0]))));
  await page.waitForSelector("#first .error");
  assert.match(await page.textContent("#first dl"), /Example/);
});

test("a second file takes the second slot at once, and a third or a folder gets a message", async () => {
  const { page } = await open();
  await page.evaluate(() => {
    for (const name of ["one.jpg", "two.jpg"]) {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File(["no image"], name));
      document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }
  });
  assert.deepEqual(await page.locator(".title h2").allTextContents(), ["one.jpg", "two.jpg"]);
  await drop(page, "footer", ["photo.jpg"], ["other.jpg"], ["repost.jpg"]);
  assert.match(await page.textContent("#message"), /first two of these 3/);
  await drop(page, "footer", ["edited.jpg"]);
  assert.match(await page.textContent("#message"), /Remove one/);
  assert.deepEqual(await page.locator(".title h2").allTextContents(), ["photo.jpg", "other.jpg"]);
  const browserInput = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    const data = { items: [], files: [fixture("formats")], dragOperationsMask: 1 };
    await browserInput.send("Input.dispatchDragEvent", { type, x: 20, y: 20, data });
  }
  await page.getByText("not a folder").waitFor();
});

test("signed files get the command line's findings, and a document gets its own", async () => {
  const { page, put } = await open();
  const folder = mkdtempSync(join(tmpdir(), "signed-"));
  const broken = readFileSync(fixture("signed.jpg"));
  broken[broken.length - 20] ^= 1;
  writeFileSync(join(folder, "broken.jpg"), broken);
  const signed = readdirSync(fixture("credentials")).filter((name) => name.endsWith(".jpg"));
  const names = [
    "signed.jpg",
    "innocent/no-actions.jpg",
    "week/C09/invoice.pdf",
    ...signed.map((name) => `credentials/${name}`),
  ];
  for (const path of [...names.map(fixture), join(folder, "broken.jpg")]) {
    // A page is given no sidecar.
    const alone = join(folder, `alone${extname(path)}`);
    cpSync(path, alone);
    await put(basename(alone), readFileSync(alone));
    await page.waitForSelector("#first .absent");
    const { summary, findings } = cli("inspect", alone);
    const shown = await page.$$eval("#first .finding", (nodes) =>
      nodes.map((node) => [node.dataset.check, node.classList[1]]),
    );
    const found = findings.filter(({ weight }) => weight).map(({ check, weight }) => [check, weight]);
    assert.deepEqual([await page.textContent("#first .summary"), shown], [summary, found], path);
  }
  rmSync(folder, { recursive: true });
});

test("a changed page is not called the same, and a later frame is named", async () => {
  const { page } = await open();
  await page.getByText("A UI change").click();
  assert.equal(await page.textContent("#pair h2"), "A changed version");
  assert.match(await page.textContent("#pair h2 + p"), /1 region changed, at \(24, 259\)/);
  await drop(page, "footer", ["formats/stereo.mpo"], ["formats/stereo.mpo"]);
  await page.getByText("This describes the first frames.").waitFor();
});

test("a file that lands on one which is being worked on takes the other slot", async () => {
  const { page } = await open();
  await drop(page, "#first", ["edited.jpg"]);
  await page.evaluate(async () => {
    while (!document.querySelector("#first .hashes")) await new Promise(requestAnimationFrame);
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["no image"], "second.jpg"));
    document.querySelector("#first").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  });
  assert.deepEqual(await page.locator(".title h2").allTextContents(), ["edited.jpg", "second.jpg"]);
});

test("once loaded, it opens although its server hangs", async (t) => {
  const [own, page] = await Promise.all([serve(0), browser.newPage()]);
  t.after(() => own.server.close().closeAllConnections());
  await page.goto(own.url);
  await page.waitForSelector("#offline");
  own.server.removeAllListeners("request");
  await page.reload();
  await page.getByText("A repost").click();
  assert.equal(await page.textContent("#pair h2"), "Partly the same picture");
});

test("a change of one pixel is counted, and not shown as 0.00 %", async () => {
  const { page } = await open();
  const gray = (middle) =>
    Buffer.concat([Buffer.from("P5 400 400 255\n"), Buffer.alloc(160_000, 255).fill(middle, 80_200, 80_201)]);
  await drop(page, "footer", ["a.pgm", gray(255)], ["b.pgm", gray(0)]);
  assert.match(await page.textContent("#pair h2 + p"), /^1 of 160,000 pixels differ/);
});

test("once loaded, it works without its server, also after a reload", async () => {
  const [own, page] = await Promise.all([serve(0), browser.newPage()]);
  await page.goto(own.url);
  await page.waitForSelector("#offline");
  await page.waitForLoadState("networkidle");
  own.server.close().closeAllConnections();
  for (const _ of ["as loaded", "reloaded"]) {
    await drop(page, "#first", ["formats/exif.avif"]);
    await page.waitForSelector("#first .hashes");
    await page.getByText("A repost").click();
    assert.equal(await page.textContent("#pair h2"), "Partly the same picture");
    await page.reload();
  }
});

test("a banner in one column, JPEG and another density leave only the real change", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "shots-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const lines = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join("");
  let taken = 0;
  async function shoot({ header = 60, banner = "", sum = 19, scale = 1, ...options }) {
    const page = await browser.newPage({ viewport: { width: 900, height: 600 }, deviceScaleFactor: scale });
    await page.setContent(`<body style="margin:0;font:16px/24px sans-serif"><header style="height:${header}px;background:#123"></header>
      <nav style="float:left;width:200px">${lines(5, (i) => `<p>Depot ${i * 71}</p>`)}</nav><main style="float:left;width:600px">${banner}
      ${lines(9, (i) => `<p>Parcel ${104729 * (i + 3)} leaves on day ${i * 13} by van ${7919 * i}.</p>`)}<p>Sum ${sum}</p>`);
    const path = join(folder, `${taken++}.${options.quality ? "jpg" : "png"}`);
    await page.screenshot({ path, ...options });
    return path;
  }
  const base = await shoot({});
  const pushed = cli("diff", base, await shoot({ banner: '<div style="height:48px;background:#c33"></div>' }));
  assert.deepEqual([pushed.shifts, pushed.moves.map(({ dy }) => dy), pushed.region_count], [[], [48], 1]);
  const lossy = cli("diff", await shoot({ quality: 70 }), await shoot({ quality: 70, header: 77, sum: 91 }));
  assert.deepEqual([lossy.shifts.map(({ height }) => height), lossy.region_count], [[17], 1]);
  const dense = cli("diff", base, await shoot({ scale: 2, sum: 91 }));
  assert.deepEqual([dense.transform.scale, dense.region_count], [2, 1]);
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
