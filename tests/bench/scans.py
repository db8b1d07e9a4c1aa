"""scans.py [PHOTOS]: the processor time of scans, inspections and a review, in ImageHash's. Writes docs/performance.md.

PHOTOS is laid out as `samples.py` says. Every run is a command with its default options, and starts without an index.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import imagehash
import pillow_heif
from PIL import Image

from harness import BINARY, output, publish, turns
from samples import Samples

FILES_IN_A_CLAIM = 4


def as_claims(files: list[Path], folder: Path) -> Path:
    for number, file in enumerate(files):
        claim = folder / str(number // FILES_IN_A_CLAIM)
        claim.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, claim)
    return folder


def measure(work: str, command: str, files: list[Path], cache: Path) -> list[str]:
    def ours() -> int:
        shutil.rmtree(cache / "index", ignore_errors=True)
        results = [json.loads(line)["data"] for line in output([BINARY, command, *flags, folder]).splitlines()]
        return sum(result.get("scanned", 1) for result in results)

    def theirs() -> int:
        return len([imagehash.phash(Image.open(file)) for file in files])

    with tempfile.TemporaryDirectory() as scratch:
        folder, flags = as_claims(files, Path(scratch)), ["--json", f"--cache-dir={cache}"]
        timings = turns(ours, theirs, rounds=3)
    assert all(timing.answer >= len(files) for timing in timings), timings
    busy, peer = (timing.seconds * timing.cores * 1000 / len(files) for timing in timings)
    times = [f"{busy:.0f} ms", f"{peer:.0f} ms", f"{timings[0].seconds:.1f} s"]
    return [work, str(len(files)), f"{busy / peer:.2f}", *times]


def main(scratch: Path) -> None:
    pillow_heif.register_heif_opener()
    samples, cache = Samples.of(sys.argv[1:], scratch), scratch / "cache"
    rows = [
        ["Work", "Files", "Times ImageHash's", "Ours, for each file", "ImageHash's", "Our elapsed time, for all"],
        measure("First scan of web-sized photos", "duplicates", samples.web, cache),
        measure("First scan of camera JPEGs", "duplicates", samples.jpegs, cache),
        measure("Full inspection of camera JPEGs", "inspect", samples.jpegs, cache),
        measure("A whole review of some of each", "review", samples.jpegs[::3] + samples.web[::3], cache),
    ]
    publish("performance.md", "scans", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
