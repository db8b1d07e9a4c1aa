/**
 * The imports of `analysis.wasm`, for any JavaScript host. The few calls that Rust's standard
 * library really makes get inert answers, and any other throws, which ends the call.
 *
 * @type {any}
 */
export const noAuthority = new Proxy(
  {},
  {
    get: () =>
      new Proxy(
        { getEnvironment: () => [], insecureSeed: () => [1n, 2n], now: () => 0n },
        {
          get: (known, name) =>
            Reflect.get(known, name) ??
            function refuse() {
              throw new Error("the guest has no authority");
            },
        },
      ),
  },
);
