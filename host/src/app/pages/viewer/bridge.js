// Speaks JSON-RPC with the client that shows the MCP App, as the extension `io.modelcontextprotocol/ui` lays down.

const PROTOCOL_VERSION = "2026-01-26";
const UNKNOWN_METHOD = -32601;

/** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
const awaited = new Map();
let lastId = 0;

/** @param {object} message */
const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

/** @param {string} method @param {object} params @returns {Promise<any>} */
function request(method, params) {
  return new Promise((resolve, reject) => {
    lastId += 1;
    awaited.set(lastId, { resolve, reject });
    send({ id: lastId, method, params });
  });
}

/** Gives a tool's envelope and any picture, and throws its error. @param {any} result */
export function opened(result) {
  const block = (/** @type {string} */ type) => result.content?.find((/** @type {any} */ block) => block.type === type);
  const text = block("text")?.text ?? "";
  const envelope = text.startsWith("{") ? JSON.parse(text) : undefined;
  if (!envelope || result.isError) throw new Error(envelope?.error?.message ?? envelope?.message ?? text);
  return { ...envelope, picture: block("image") };
}

/** The server's allowlist and policy hold for this as for any other call. @param {string} name @param {object} given */
export const callTool = async (name, given) => opened(await request("tools/call", { name, arguments: given }));

/** @param {Record<string, (params: any) => void>} handlers They take the notifications, by method. */
export async function connect(handlers) {
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result, error } = data;
    if (method === undefined) {
      if (error) awaited.get(id)?.reject(new Error(error.message));
      else awaited.get(id)?.resolve(result);
      awaited.delete(id);
    } else if (id === undefined) {
      if (Object.hasOwn(handlers, method)) handlers[method](params);
    } else if (method === "ping" || method === "ui/resource-teardown") send({ id, result: {} });
    else send({ id, error: { code: UNKNOWN_METHOD, message: "Unknown method." } });
  });
  const appInfo = { name: "image-forensics viewer", version: "1" };
  const { hostContext } = await request("ui/initialize", {
    appInfo,
    appCapabilities: {},
    protocolVersion: PROTOCOL_VERSION,
  });
  handlers["ui/notifications/host-context-changed"](hostContext ?? {});
  send({ method: "ui/notifications/initialized" });
  const height = () => Math.ceil(document.documentElement.getBoundingClientRect().height);
  new ResizeObserver(() => send({ method: "ui/notifications/size-changed", params: { height: height() } })).observe(
    document.documentElement,
  );
}
