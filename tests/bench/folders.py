"""folders.py: times a hash list of a million lines, and a diff of two folders beside odiff. Writes docs/performance.md.

Needs Chromium and the npm packages.
"""

import json
import random
import shutil
import tempfile
from pathlib import Path

from harness import BINARY, ODIFF, ROOT, Server, output, publish, race

HASHES = 1_000_000
IMAGES = 100
SCREENSHOTS = 200


def list_cost(scratch: Path) -> list[str]:
    """What the long list takes beyond a list of one line, with one call for each image."""
    photo, chance = scratch / "photo.jpg", random.Random(1)
    shutil.copy(ROOT / "fixtures/photo.jpg", photo)
    with Server(scratch) as short, Server(scratch) as long:
        pdq = short.call("image_hashes", url=photo, algorithms=["pdq"])["pdq"]
        (scratch / "short").write_text(f"pdq {pdq}\n")
        others = "".join(f"pdq {chance.getrandbits(256):064x}\n" for _ in range(HASHES - 1))
        (scratch / "long").write_text(f"{others}pdq {pdq}\n")

        def lines(server: Server, name: str, images: int = IMAGES) -> set[int]:
            results = [server.call("match_hashes", list_path=scratch / name, url=photo) for _ in range(images)]
            return {hit["line"] for one in results for hit in one["matches"]}

        [(reading, _)] = race(lambda: lines(long, "long", 1), rounds=1)
        (few, first), (many, last) = race(lambda: lines(short, "short"), lambda: lines(long, "long"), rounds=3)
    assert (first, last) == ({1}, {HASHES})
    measured = f"{(many - few) / IMAGES * 1000:.1f} ms more for each image, after {reading:.1f} s to read the list"
    return ["Matching against a million PDQ hashes", measured]


def folder_diff(scratch: Path) -> list[str]:
    """Every pair differs, so that none is settled by its digests."""
    a, b = scratch / "a", scratch / "b"
    output(["node", ROOT / "tests/bench/test-run.js", ROOT / "fixtures/photo.jpg", str(SCREENSHOTS), a, b])

    def with_odiff() -> int:
        counts = [output([ODIFF, file, b / file.name, "--antialiasing", "--parsable-stdout"]) for file in a.iterdir()]
        return sum(int(count.split(";")[0]) > 0 for count in counts)

    (ours, printed), (theirs, changed) = race(lambda: output([BINARY, "diff", "--json", a, b]), with_odiff, rounds=3)
    assert json.loads(printed)["data"]["counts"]["changed"] == changed == SCREENSHOTS
    measured = f"{ours:.1f} s on both cores; odiff, run on each pair in turn, {theirs:.1f} s"
    return [f"`diff` of two folders of {SCREENSHOTS} changed screenshots, 1280 x 800", measured]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        publish("performance.md", "jobs", [["Job", "Measured"], list_cost(Path(name)), folder_diff(Path(name))])


if __name__ == "__main__":
    main()
