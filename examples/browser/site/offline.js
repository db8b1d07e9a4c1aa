// A service worker that keeps the site, so that it opens without a network. It never sees a user's file.

/** The DOM's types, which the rest of the site needs, have no service worker. @type {any} */
const scope = self;
const CACHE = "image-forensics";

async function keepAll() {
  const [cache, files] = await Promise.all([caches.open(CACHE), fetch("files.json").then((reply) => reply.json())]);
  await cache.addAll(files);
  await scope.skipWaiting();
}

/** The network comes first, so that a new release shows at once. @param {Request} request */
async function answer(request) {
  const cache = await caches.open(CACHE);
  try {
    const reply = await fetch(request);
    if (reply.ok) cache.put(request, reply.clone()).catch(() => {});
    return reply;
  } catch {
    return (await cache.match(request, { ignoreSearch: true })) ?? Response.error();
  }
}

scope.oninstall = (/** @type {any} */ event) => event.waitUntil(keepAll());
scope.onactivate = (/** @type {any} */ event) => event.waitUntil(scope.clients.claim());
scope.onfetch = (/** @type {any} */ event) => event.respondWith(answer(event.request));
