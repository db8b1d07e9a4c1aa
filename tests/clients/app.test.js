// The MCP App in a sandboxed frame of Chromium, behind the extension's own AppBridge and against the real server.
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { AppBridge } from "@modelcontextprotocol/ext-apps/app-bridge";
import { BINARY, fixture, launch } from "./support.js";

const [browser, root] = [await launch(), mkdtempSync(join(tmpdir(), "app-"))];
after(() => browser.close().then(() => rmSync(root, { recursive: true })));
const INFO = { name: "tests", version: "1" };
const WITH_APPS = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };
const HOSTILE = "<img src=x onerror=alert(1)>";

async function connect(t, capabilities, policy) {
  const [client, path] = [new Client(INFO, { capabilities }), join(root, "policy.toml")];
  if (policy) writeFileSync(path, policy);
  const args = ["serve", root, fixture(""), ...(policy ? ["--policy", path] : [])];
  await client.connect(new StdioClientTransport({ command: BINARY, args, env: process.env }));
  t.after(() => client.close());
  return client;
}

/** Calls a tool as a chat would, and gives the frame that shows its result. */
async function show(client, name, given, { width = 900, theme = "light" } = {}) {
  const { _meta } = (await client.listTools()).tools.find((tool) => tool.name === name);
  const [{ text }] = (await client.readResource({ uri: _meta.ui.resourceUri })).contents;
  const [page, requests] = [await browser.newPage({ viewport: { width, height: 900 } }), []];
  page.on("request", (request) => request.url().startsWith("data:") || requests.push(request.url()));
  const transport = {
    start: async () => {},
    close: async () => {},
    send: (message) => page.evaluate((message) => frames[0].postMessage(message, "*"), message),
  };
  const bridge = new AppBridge(client, INFO, { serverTools: {} }, { hostContext: { theme } });
  const isReady = new Promise((resolve) => Object.assign(bridge, { oninitialized: resolve }));
  await bridge.connect(transport);
  await page.exposeFunction("toHost", (message) => transport.onmessage(message));
  await page.evaluate((srcdoc) => {
    addEventListener("message", ({ data }) => globalThis.toHost(data));
    const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", srcdoc });
    frame.style.cssText = "position:fixed;inset:0;width:100%;height:100%;border:0";
    document.body.append(frame);
  }, text);
  await isReady;
  await bridge.sendToolInput({ arguments: given });
  await bridge.sendToolResult(await client.callTool({ name, arguments: given }));
  const frame = page.frames()[1];
  await frame.waitForSelector(".lead, .warning");
  const finish = async (picture) => {
    if (process.env.SHOTS) await page.screenshot({ path: join(process.env.SHOTS, `app-${picture}.png`) });
    assert.deepEqual(requests, []);
    assert.equal(await frame.locator("img:not([src^='data:image/'])").count(), 0);
    assert.equal(await frame.evaluate(() => document.documentElement.scrollWidth), width);
  };
  return { frame, finish };
}

test("only a client that declares the extension, and may see pictures, learns of the App", async (t) => {
  const linked = async (client) =>
    (await client.listTools()).tools.filter((tool) => tool._meta).map(({ name }) => name);
  const names = ["compare_images", "diff_images", "inspect_image", "review_folder"];
  assert.deepEqual((await linked(await connect(t, WITH_APPS))).sort(), names);
  for (const client of [await connect(t, {}), await connect(t, WITH_APPS, 'withhold = ["pictures"]')]) {
    assert.deepEqual([await linked(client), (await client.listResources()).resources], [[], []]);
  }
});

test("an inspection steps to its regions and switches views, and hostile text stays text", async (t) => {
  const url = join(root, `${HOSTILE}.jpg`);
  writeFileSync(url, readFileSync(fixture("edited.jpg"), "latin1").replace("Pinhole 2", "<u>x</u> "), "latin1");
  const { frame, finish } = await show(await connect(t, WITH_APPS), "inspect_image", { url }, { theme: "dark" });
  for (const title of [/1\. Region with its own JPEG grid/, /2a\. Copied region/]) {
    await frame.getByRole("button", { name: "Next region" }).click();
    assert.match(await frame.textContent(".viewer-aside"), title);
  }
  await frame.getByLabel("View").selectOption("gradient");
  await frame.getByText("How it misleads").waitFor();
  // The region arrives exact, on top of the whole picture.
  await frame.waitForSelector(".viewer-layer img + img[src^='data:image/png']");
  const text = await frame.textContent("main");
  assert.ok(text.includes(HOSTILE) && text.includes("<u>x</u>") && (await frame.locator("u").count()) === 0);
  assert.equal(await frame.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(18, 23, 30)");
  await finish("inspection");
});

test("a diff and a comparison lay their pictures over each other, at a phone's width too", async (t) => {
  const client = await connect(t, WITH_APPS);
  const pages = { url_a: fixture("page-before.png"), url_b: fixture("page-after.png") };
  const diff = await show(client, "diff_images", pages, { width: 375 });
  await diff.frame.locator(".viewer-layer img").nth(1).waitFor();
  for (const title of [/1\. Inserted/, /2\. Changed/]) {
    await diff.frame.locator(".viewer-stage").press("n");
    assert.match(await diff.frame.textContent(".viewer-finding"), title);
  }
  await diff.finish("diff");
  const copy = await show(client, "compare_images", { url_a: fixture("photo.jpg"), url_b: fixture("repost.jpg") });
  assert.match(await copy.frame.textContent(".lead"), /partial, mirrored/);
  await copy.frame.locator(".viewer-layer img").nth(1).waitFor();
  await copy.frame.getByLabel("Arrangement").selectOption("slider");
  await copy.finish("comparison");
});

test("a review lists its claims, and opens a re-use beside its source", async (t) => {
  cpSync(fixture("week/C01"), join(root, "case/first"), { recursive: true });
  cpSync(fixture("week/C05"), join(root, "case", HOSTILE), { recursive: true });
  const { frame, finish } = await show(await connect(t, WITH_APPS), "review_folder", { directory: join(root, "case") });
  assert.ok((await frame.textContent(".viewer-strong")).startsWith(`${HOSTILE} 1 strong`));
  await frame.locator("summary").first().click();
  await frame.locator(".viewer-layer img").nth(1).waitFor();
  await frame.getByRole("button", { name: "Next region" }).click();
  assert.match(await frame.textContent(".viewer-aside"), /1\. Changed/);
  await finish("review");
});

test("the App gets nothing that the allowlist or the policy refuses", async (t) => {
  const client = await connect(t, WITH_APPS, "[tools.view_image]\nrate_limit = { max = 1, window = 600 }");
  const outside = await show(client, "inspect_image", { url: BINARY });
  assert.match(await outside.frame.textContent(".warning"), /outside/);
  const { frame } = await show(client, "inspect_image", { url: fixture("photo.jpg") });
  await frame.waitForSelector(".viewer-layer img");
  await frame.getByLabel("View").selectOption("noise");
  await frame.getByText("This cannot be shown").waitFor();
});
