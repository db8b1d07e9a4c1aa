"""python hashes.py EXPORT_DIR IMAGE...: one JSON line for each image. Needs `pip install wasmtime`."""

import functools
import json
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from wasmtime import Config, Engine, Store, WasiConfig, WasmtimeError
from wasmtime.component import Component, Linker

SECONDS = 30
MEMORY_BYTES = 1 << 30

config = Config()
config.epoch_interruption = True
engine = Engine(config)
linker = Linker(engine)
linker.add_wasip2()


class FailureError(Exception):
    """The case and the payload of a WIT `failure`."""


@functools.cache
def load(path: Path) -> Component:
    return Component.from_file(engine, str(path))


def call(component: Component, interface: str, function: str, *arguments: object) -> Any:
    """Calls a function on a fresh instance that has no files, network or environment."""
    store = Store(engine)
    store.set_wasi(WasiConfig())
    store.set_limits(memory_size=MEMORY_BYTES)
    store.set_epoch_deadline(1)
    instance = linker.instantiate(store, component)
    exports = instance.get_export_index(store, f"forensics:image/{interface}@0.1.0")
    index = instance.get_export_index(store, function, exports)
    export = index and instance.get_func(store, index)
    assert export, f"the component has no {function}"
    deadline = threading.Timer(SECONDS, engine.increment_epoch)
    deadline.start()
    try:
        result = export(store, *arguments)
    finally:
        deadline.cancel()
    # The package unwraps a result whose two sides have different Python types.
    if hasattr(result, "tag"):
        raise FailureError(result.tag, result.payload)
    return result


def analyse(exported: Path, data: bytes, name: str = "analysis") -> dict[str, object]:
    component = load(exported / f"{name}.wasm")
    image = SimpleNamespace(bytes=data, **dict.fromkeys(["extension", "content-type", "max-pixels", "tiles"]))
    try:
        facts = call(component, "metadata", "read-facts", image)
        hashes = call(component, "hashing", "compute", image, ["sha256", "phash"])
    except FailureError as failure:
        return analyse(exported, data, "extended") if failure.args[0] == "needs-extended" else {"error": str(failure)}
    except WasmtimeError:
        return {"error": "trap"}
    values = {value.algorithm: value.hex for value in hashes.values}
    return {"format": facts.format, "width": facts.width, "height": facts.height, **values}


if __name__ == "__main__":
    for path in sys.argv[2:]:
        print(json.dumps(analyse(Path(sys.argv[1]), Path(path).read_bytes())))
