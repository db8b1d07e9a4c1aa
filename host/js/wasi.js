/** The few calls that Rust's standard library really makes get inert answers. */
const INERT = {
  getEnvironment: () => [],
  getDirectories: () => [],
  insecureSeed: () => [1n, 2n],
  now: () => 0n,
  getRandomU64: () => crypto.getRandomValues(new BigUint64Array(1))[0],
  getRandomBytes: (/** @type {bigint} */ length) =>
    crypto.getRandomValues(new Uint8Array(Math.min(Number(length), 4096))),
};

/**
 * Gives the imports of a component. Any call that is neither inert nor granted throws, which ends the guest's own call.
 * @param {Record<string, object>} grants They are listed by interface.
 * @returns {any}
 */
export function imports(grants) {
  const wallClock = { "wasi:clocks/wall-clock": { now: () => ({ seconds: 0n, nanoseconds: 0 }) } };
  /** @param {object} known */
  const orRefusal = (known) =>
    new Proxy(known, {
      get: (_, name) =>
        Reflect.get(known, name) ??
        function refuse() {
          throw new Error("the guest has no authority");
        },
    });
  return new Proxy(
    { ...wallClock, ...grants },
    { get: (granted, name) => orRefusal(Reflect.get(granted, name) ?? INERT) },
  );
}

/** The imports of `analysis.wasm`, for any JavaScript host. */
export const noAuthority = imports({});
