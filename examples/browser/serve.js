import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const DIST = fileURLToPath(new URL("dist", import.meta.url));

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".wasm": "application/wasm" };

/**
 * Serves the built site on loopback, with no headers that a static host would not send.
 * @param {number} port
 */
export async function serve(port) {
  const server = createServer(async (request, response) => {
    // Parsing removes every "..", and nothing is percent-decoded.
    const path = URL.parse(request.url ?? "/", "http://localhost")?.pathname.replace(/\/$/, "/index.html") ?? "";
    const body = await readFile(join(DIST, path)).catch(() => undefined);
    response
      .writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" })
      .end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const address = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { server, url: `http://127.0.0.1:${address.port}/` };
}
