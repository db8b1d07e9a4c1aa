"""crowd.py: measures memory under four vast inputs, and a cheap call on busy cores. Writes docs/performance.md."""

import functools
import http.server
import tempfile
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from client import serving
from harness import ROOT, megabytes, publish

INPUT_BYTES = 250_000_000
PHOTO = ROOT / "fixtures/photo.jpg"
DEAR_CALLS = 40
CHEAP_CALLS = {"image_facts": {}, "extract_exif": {}, "image_hashes": {}, "inspect_image": {"depth": "quick"}}


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object, **__: object) -> None:
        pass


def peak_memory(scratch: Path, port: int, kind: str, budget: int, **arguments: object) -> list[str]:
    flags = f"--max-memory-bytes={budget}000000 --max-image-bytes={INPUT_BYTES} --private-hosts=127.0.0.1:{port}"
    with serving([scratch, "--request-timeout=120", *flags.split()]) as server, ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: server.call("image_hashes", **arguments), range(4)))
        peak = megabytes(server.pid)
    assert all(answer["ok"] for answer in answers), answers
    assert peak <= budget + 150, (kind, peak)
    return [f"Peak memory, four {kind} of 250 MB at once, budget {budget} MB", f"{peak:.0f} MB"]


def cheap_call(scratch: Path) -> list[str]:
    Image.open(PHOTO).resize((4000, 3000)).save(scratch / "12mp.jpg", quality=92)
    with serving([scratch, PHOTO.parent]) as server, ThreadPoolExecutor(DEAR_CALLS) as pool:
        dear = functools.partial(server.call, "inspect_image", url=scratch / "12mp.jpg", depth="full")
        running, times = [pool.submit(dear) for _ in range(DEAR_CALLS)], []
        while not all(call.done() for call in running):
            for tool, arguments in CHEAP_CALLS.items():
                start = time.perf_counter()
                assert server.call(tool, url=PHOTO, **arguments)["ok"]
                times.append(time.perf_counter() - start)
            time.sleep(0.2)
    what = f"Facts, EXIF, hashes or a quick inspection of a small JPEG, beside {DEAR_CALLS} full inspections of 12 MP"
    return [what, f"{max(times) * 1000:.0f} ms, the slowest of {len(times)}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "vast.jpg").write_bytes(PHOTO.read_bytes().ljust(INPUT_BYTES, b"\0"))
        with zipfile.ZipFile(scratch / "vast.zip", "w") as archive:
            archive.write(scratch / "vast.jpg", "vast.jpg")
        # Compiling takes memory of its own, once.
        with serving([scratch]) as server:
            [member] = server.call("list_parts", url=scratch / "vast.zip")["data"]["parts"]
            server.call("image_facts", url=scratch / "vast.jpg")
        host = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=name))
        threading.Thread(target=host.serve_forever, daemon=True).start()
        peak = functools.partial(peak_memory, scratch, host.server_port)
        rows = [
            peak("files", 300, url=scratch / "vast.jpg"),
            peak("downloads", 300, url=f"http://127.0.0.1:{host.server_port}/vast.jpg"),
            peak("members of an archive", 600, url=scratch / "vast.zip", part=member["part"]),
            cheap_call(scratch),
        ]
    publish("performance.md", "crowd", [["What", "Measured"], *rows])


if __name__ == "__main__":
    main()
