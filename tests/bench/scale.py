"""scale.py [FOLDER]: find_duplicates on 1,000 and 10,000 made-up images. Writes docs/performance.md.

Every tenth image is a cropped copy of the one before. FOLDER keeps the images for the next run.
"""

import sys
import tempfile
import time
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from PIL import Image

from harness import Server, megabytes, publish, race
from scenes import clouds

SIZE = (512, 384)
DAY = 200


def picture(seed: int) -> Image.Image:
    texture = clouds(np.random.default_rng(seed), 256, 192, 0.75)
    return Image.fromarray((128 + 45 * texture).clip(0, 255).astype(np.uint8)).resize(SIZE).convert("RGB")


def make(path: Path) -> None:
    number = int(path.stem)
    if not path.exists():
        (picture(number - 1).crop((60, 40, 480, 360)) if number % 10 == 9 else picture(number)).save(path, quality=85)


def days_work(server: Server, folder: Path, count: int) -> float:
    """The seconds to index further images in a folder of their own, and to group all without a walk."""
    with tempfile.TemporaryDirectory(dir=folder) as today:
        for number in range(count, count + DAY):
            make(Path(today, f"{number}.jpg"))
        start = time.perf_counter()
        server.call("find_duplicates", directory=today)
        assert server.call("find_duplicates", directory=folder, rescan=False)["group_count"] == (count + DAY) // 10
        return time.perf_counter() - start


def measure(folder: Path, count: int) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    with Pool() as pool:
        pool.map(make, [folder / f"{number}.jpg" for number in range(count)])
    with tempfile.TemporaryDirectory() as cache:
        with Server(folder, IMAGE_FORENSICS_CACHE_DIR=cache) as server:
            server.call("image_facts", url=folder / "0.jpg")
        with Server(folder, IMAGE_FORENSICS_CACHE_DIR=cache) as server:
            [(first, found)] = race(lambda: server.call("find_duplicates", directory=folder), rounds=1)
            memory = megabytes(server.process.pid)
            (again, same), (search, copies) = race(
                lambda: server.call("find_duplicates", directory=folder),
                lambda: server.call("find_duplicates", directory=folder, url=folder / "9.jpg"),
                rounds=3,
            )
            day = days_work(server, folder, count)
        assert same["newly_read"] == 0 and copies["match_count"] == 1
    groups, rescan = f"{found['group_count']} of {count // 10}", f"{again:.2f} s ({again / first:.2%})"
    return [
        f"{count:,}",
        f"{first:.1f} s",
        groups,
        f"{memory:.0f} MB",
        rescan,
        f"{search:.2f} s",
        f"{day:.1f} s",
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        base = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()
        heading = ["Images", "First scan", "Groups found", "Peak memory", "Rescan", "One search", f"Adding {DAY}"]
        publish("performance.md", "scale", [heading, *(measure(base / str(count), count) for count in (1000, 10_000))])
