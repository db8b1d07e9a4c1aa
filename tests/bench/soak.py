"""soak.py [CALLS]: 32 HTTP clients call every local tool on good files, damaged ones and bad downloads.

Meanwhile calls are cancelled, reads fail, the disk fills, and scans that share the index are killed. The calls are
seeded. It fails on a malformed or wrong answer, or if memory or descriptors grow. Linux only.
"""

import base64
import contextlib
import http.server
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from client import Http, serving
from harness import BINARY, ROOT, megabytes

CLIENTS = 32
FIXTURES = ROOT / "fixtures"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
DOCUMENTS = [
    f"parts/{name}" for name in ("report.pdf", "claim.eml", "estimate.docx", "odd.zip", "h264.mp4", "vp9.webm")
]
ON_ONE_FILE = [
    "image_facts",
    "extract_exif",
    "image_hashes",
    "inspect_image",
    "view_image",
    "verify_content_credentials",
    "list_parts",
]
CASE = {
    "a/photo.jpg": "photo.jpg",
    "b/repost.jpg": "repost.jpg",
    "c/other.jpg": "other.jpg",
    "c/estimate.docx": "parts/estimate.docx",
}
Call = tuple[str, dict[str, object]]


class BadHost(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        with contextlib.suppress(OSError):
            while True:
                self.wfile.write(bytes(1 if self.path == "/slow" else 1 << 16))
                time.sleep(0.2 if self.path == "/slow" else 0)

    def log_message(self, *_: object, **__: object) -> None:
        pass


def lay_case(folder: Path) -> Path:
    for path, name in CASE.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(FIXTURES / name, folder / path)
    return folder


def known_calls(case: Path) -> list[Call]:
    """Calls whose answers must never change."""
    pair: dict[str, object] = {"url_a": FIXTURES / "page-before.png", "url_b": FIXTURES / "page-after.png"}
    calls: list[Call] = [(tool, {"url": FIXTURES / "signed.jpg"}) for tool in ON_ONE_FILE]
    calls += [(tool, {"url": FIXTURES / name}) for name in DOCUMENTS for tool in ("list_parts", "extract_exif")]
    return [
        *calls,
        ("image_hashes", {"url": FIXTURES / "parts/report.pdf", "part": "p1.1"}),
        ("view_image", {"url": FIXTURES / "parts/h264.mp4"}),
        ("compare_images", {"url_a": FIXTURES / "photo.jpg", "url_b": FIXTURES / "repost.jpg"}),
        ("diff_images", pair),
        ("find_duplicates", {"directory": case}),
        ("find_duplicates", {"directory": case, "url": FIXTURES / "edited.jpg"}),
        ("review_folder", {"directory": case}),
        ("match_hashes", {"directory": case, "list_path": FIXTURES / "hashes.txt"}),
        ("diff_folders", {"directory_a": case / "a", "directory_b": case / "c"}),
    ]


def damaged(name: str, rng: random.Random) -> str:
    data = bytearray((FIXTURES / name).read_bytes())
    for _ in range(rng.randint(1, 8)):
        data[rng.randrange(min(len(data), rng.choice([200, 2000, 10**9])))] = rng.randrange(256)
    return "data:;base64," + base64.b64encode(data[: rng.choice([len(data), rng.randrange(len(data))])]).decode()


class Soak:
    """Each method that takes `rng` is one kind of call, and returns how it ended."""

    def __init__(self, server: Http, bad_host: str, scratch: Path, variables: dict[str, str]) -> None:
        self.server, self.bad_host, self.scratch, self.variables = server, bad_host, scratch, variables
        self.known = [(call, self.data(*call)) for call in known_calls(lay_case(scratch / "case"))]
        self.groups = self.data("find_duplicates", {"directory": scratch / "case"})["group_count"]
        self.is_finished = threading.Event()

    def data(self, tool: str, arguments: dict[str, object]) -> Any:
        envelope = self.server.call(tool, **arguments)
        assert envelope["ok"], (tool, arguments, envelope)
        return envelope["data"] | {"newly_read": None}

    def good(self, rng: random.Random) -> str:
        name = rng.choice(list(EXPECTED))
        phash = self.data("image_hashes", {"url": FIXTURES / name})["phash"]
        slack = 4 if name.endswith((".heic", ".avif")) else 0
        assert (int(phash, 16) ^ int(EXPECTED[name]["hashes"]["phash"], 16)).bit_count() <= slack
        return "ok"

    def repeated(self, rng: random.Random) -> str:
        call, answer = rng.choice(self.known)
        assert self.data(*call) == answer, call
        return "ok"

    def failing(self, rng: random.Random, url: str, codes: tuple[str, ...]) -> str:
        envelope = self.server.call(rng.choice(ON_ONE_FILE), url=url)
        code: str = envelope.get("error", {}).get("code", "ok")
        assert code in codes, envelope
        return code

    def damaged(self, rng: random.Random) -> str:
        url = damaged(rng.choice([*EXPECTED, *DOCUMENTS]), rng)
        return self.failing(rng, url, ("ok", "INVALID_INPUT", "PARSE_ERROR", "TIMEOUT"))

    def endless(self, rng: random.Random) -> str:
        return self.failing(rng, f"{self.bad_host}/endless", ("INVALID_INPUT",))

    def slow(self, rng: random.Random) -> str:
        return self.failing(rng, f"{self.bad_host}/slow", ("TIMEOUT",))

    def cancelled(self, rng: random.Random) -> str:
        url = rng.choice([f"{self.bad_host}/slow", FIXTURES / "edited.jpg"])
        with contextlib.closing(self.server.post("inspect_image", url=url, depth="full")):
            time.sleep(rng.random() / 10)
        return "closed"

    def flaky(self, rng: random.Random) -> str:
        """A new folder on the disk whose reads fail: right, or incomplete and saying why, and right once they work."""
        with tempfile.TemporaryDirectory(prefix="flaky", dir=self.scratch) as name:
            arguments: dict[str, object] = {"directory": lay_case(Path(name))}
            for attempt in range(200):
                result = self.data("find_duplicates", arguments)
                if not result["skipped"]:
                    assert result["group_count"] == self.groups, result
                    return "after read errors" if attempt else "ok"
                assert all("Input/output error" in file["reason"] for file in result["skipped"]), result
                time.sleep(0.3)
        raise AssertionError("a read error was remembered")

    def killed(self, rng: random.Random) -> str:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            command = [str(BINARY), "review", str(lay_case(Path(name)))]
            with subprocess.Popen(command, env=os.environ | self.variables, stdout=subprocess.DEVNULL) as scan:
                time.sleep(rng.random() * 0.6)
                scan.kill()
            result = self.data("find_duplicates", {"directory": name})
        assert result["group_count"] == self.groups and not result["skipped"], result
        return "in its scan" if scan.returncode < 0 else "too late"

    def one(self, seed: int) -> str:
        kinds: dict[Callable[[random.Random], str], float] = {
            self.good: 40,
            self.repeated: 20,
            self.damaged: 35,
            self.endless: 2,
            self.cancelled: 2,
            self.slow: 0.4,
            self.flaky: 0.3,
            self.killed: 0.3,
        }
        rng = random.Random(seed)
        # A short run has each kind too.
        kind = list(kinds)[seed % len(kinds)] if seed < 40 else rng.choices(list(kinds), list(kinds.values()))[0]
        try:
            return f"{kind.__name__}: {kind(rng)}"
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise

    def switch_faults(self) -> None:
        while not self.is_finished.wait(2):
            for switch in ("read-errors", "disk-full"):
                (self.scratch / switch).touch()
                time.sleep(0.5)
                (self.scratch / switch).unlink()

    def fill_slots(self, pool: ThreadPoolExecutor) -> None:
        """Each sandbox slot keeps some memory mapped once a file has needed that much, which is no growth."""
        vast = (FIXTURES / "other.jpg").read_bytes().replace(b"\x08\x01\x68\x01\xe0", b"\x08\x2e\xe0\x2e\xe0", 1)
        url = "data:;base64," + base64.b64encode(vast).decode()
        list(pool.map(lambda _: self.server.call("image_hashes", url=url), range(2 * (os.cpu_count() or 1))))

    def run(self, calls: int) -> None:
        outcomes: Counter[str] = Counter()
        pid, samples, faults = self.server.pid, [], threading.Thread(target=self.switch_faults, daemon=True)
        faults.start()
        with ThreadPoolExecutor(CLIENTS) as pool:
            self.fill_slots(pool)
            for quarter in range(4):
                outcomes.update(pool.map(self.one, range(quarter, calls, 4)))
                time.sleep(1)
                samples.append((round(megabytes(pid, "VmRSS")), len(os.listdir(f"/proc/{pid}/fd"))))
        self.is_finished.set()
        faults.join()
        print(dict(sorted(outcomes.items())))
        print(f"MB and descriptors after each quarter: {samples}; peak {megabytes(pid):.0f} MB")
        assert samples[3][0] <= samples[1][0] + 100 and samples[3][1] <= samples[1][1] + 2


def prepare(scratch: Path) -> dict[str, str]:
    """Builds the failing disk. The index lies on it, and the compiled components stay where they are."""
    source, library = ROOT / "tests/faults/preload.rs", scratch / "faults.so"
    subprocess.run(["rustc", "-O", "--edition=2024", "--crate-type=cdylib", "-o", library, source], check=True)
    samples = [FIXTURES / name for name in ("signed.jpg", "formats/exif.avif")]
    for command, files in (("inspect", samples), ("parts", samples[:1])):
        subprocess.run([BINARY, command, *files], check=True, stdout=subprocess.DEVNULL)
    kept = json.loads(subprocess.check_output([BINARY, "cache", "show", "--json"]))["data"]
    (scratch / "cache").mkdir()
    (scratch / "cache/components").symlink_to(kept["components"]["path"])
    return {"LD_PRELOAD": str(library), "FAULTS": str(scratch), "IMAGE_FORENSICS_CACHE_DIR": str(scratch / "cache")}


def main() -> None:
    host = http.server.ThreadingHTTPServer(("127.0.0.1", 0), BadHost)
    threading.Thread(target=host.serve_forever, daemon=True).start()
    address = f"127.0.0.1:{host.server_port}"
    # Under a small budget calls crowd each other out, and idle sandboxes keep too little memory to hide a leak.
    limits = "--max-memory-bytes=600000000 --request-timeout=5 --max-image-bytes=1000000"
    flags = [*limits.split(), f"--private-hosts={address}"]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        variables = prepare(scratch)
        with serving([FIXTURES, scratch, *flags], **variables) as server:
            Soak(server, f"http://{address}", scratch, variables).run(int(sys.argv[1]) if sys.argv[1:] else 100_000)


if __name__ == "__main__":
    main()
