// A service worker that keeps the site, so that it opens without a network or with a bad one. It never sees a user's file.

/** The DOM's types, which the rest of the site needs, have no service worker. @type {any} */
const scope = self;
/** The build puts its digest here. A new release so gets a worker and a store of its own, which a later visit uses. */
const CACHE = "image-forensics BUILD";

async function keepAll() {
  const [cache, files] = await Promise.all([caches.open(CACHE), fetch("files.json").then((reply) => reply.json())]);
  await cache.addAll(files.map((/** @type {string} */ file) => new Request(file, { cache: "no-cache" })));
}

async function takeOver() {
  const earlier = (await caches.keys()).filter((name) => name.startsWith("image-forensics") && name !== CACHE);
  await Promise.all(earlier.map((name) => caches.delete(name)));
  await scope.clients.claim();
}

/** The stored copy comes first, as a bad connection may hang and never fail. @param {Request} request */
async function answer(request) {
  const cache = await caches.open(CACHE);
  const stored = await cache.match(request, { ignoreSearch: true });
  if (stored) return stored;
  const reply = await fetch(request);
  if (reply.ok) cache.put(request, reply.clone()).catch(() => {});
  return reply;
}

scope.oninstall = (/** @type {any} */ event) => event.waitUntil(keepAll());
scope.onactivate = (/** @type {any} */ event) => event.waitUntil(takeOver());
scope.onfetch = (/** @type {any} */ event) => event.respondWith(answer(event.request));
