"""million.py FOLDER [EDITS...]: searches a million pictures, beside PDQ in FAISS. Writes docs/performance.md.

10,000 pictures are generated and indexed, and fill.rs adds the rest. FOLDER keeps all that, 15 GB, for the next run.
Each of EDITS holds real files named PHOTO__EDIT.ext, with a PHOTO__original for each photo.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from multiprocessing import Pool
from pathlib import Path
from statistics import median

import faiss
import numpy as np
import pdqhash
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from harness import BINARY, ROOT, Server, megabytes, output, publish
from scale import make, picture

GENERATED, TOTAL = 10_000, 1_000_000
# Meta's bound for a match. A flat scan takes as long whatever the hashes are, so few of them need be real.
PDQ_BITS, PDQ_HASHED = 31, 5_000

# A copy to search with, and the name of its original.
Query = tuple[Path, str]


def captioned(image: Image.Image) -> Image.Image:
    framed = ImageOps.expand(image, (0, 70, 0, 0), "white")
    ImageDraw.Draw(framed).text((20, 15), "BREAKING NEWS", "black", font_size=36)
    return framed


EDITS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "half": lambda image: image.reduce(2),
    "crop": lambda image: image.crop((100, 70, 420, 310)),
    "mirror": ImageOps.mirror,
    "turn": lambda image: image.rotate(12, Image.Resampling.BICUBIC),
    "caption": captioned,
}


def generated(archive: Path, number: int) -> Path:
    return archive / f"{number // 1000:03}/{number}.jpg"


def lay_out(base: Path, edits: list[Path]) -> dict[str, list[Query]]:
    """Puts the originals into `archive` and into `small`, and returns the copies of each kind of original."""
    archive, small, copies = base / "archive", base / "small", base / "copies"
    for folder in (small, copies, archive / "real", *(generated(archive, n).parent for n in range(0, GENERATED, 1000))):
        folder.mkdir(parents=True, exist_ok=True)
    with Pool() as pool:
        pool.map(make, [generated(archive, number) for number in range(GENERATED)])
    queries: dict[str, list[Query]] = {"generated": []}
    for number in range(5_000, 9_000, 100):
        shutil.copy(generated(archive, number), small)
        for name, edit in EDITS.items():
            edit(picture(number)).save(copies / f"{number}-{name}.jpg", quality=60)
            queries["generated"].append((copies / f"{number}-{name}.jpg", f"{number}.jpg"))
    originals = [path for folder in edits for path in sorted(folder.glob("*__original.*"))]
    assert originals or not edits, "EDITS hold no file named PHOTO__original"
    for original in originals:
        for folder in (small, archive / "real"):
            if not (folder / original.name).exists():
                shutil.copy(original, folder)
        others = sorted(set(original.parent.glob(original.stem.replace("__original", "__*"))) - {original})
        queries.setdefault("real", []).extend((copy, original.name) for copy in others)
    return queries


def build(base: Path) -> None:
    """A run that was cut short goes on where it was."""
    done, archive = base / "indexed", base / "archive"
    if not done.exists():
        subprocess.run([BINARY, "duplicates", archive, generated(archive, 0)], check=True, stdout=subprocess.DEVNULL)
        done.touch()
    index, samples = next((base / "cache/index").glob("*.sqlite")), [generated(archive, n) for n in range(0, 5000, 10)]
    subprocess.run([ROOT / "target/release/examples/fill", index, archive, str(TOTAL), *samples], check=True)


def search(server: Server, folder: Path, query: Query, rescan: bool = False) -> tuple[bool, int, float]:
    """Whether it finds the original, how many wrong files, and the seconds."""
    start = time.perf_counter()
    matches = server.call("find_duplicates", directory=folder, url=query[0], rescan=rescan)["matches"]
    names = [Path(match["path"]).name for match in matches]
    return query[1] in names, sum(name != query[1] for name in names), time.perf_counter() - start


def pdq(path: Path, turns: bool = False) -> NDArray[np.uint8]:
    pixels = np.asarray(Image.open(path).convert("RGB"))
    return np.packbits(pdqhash.compute_dihedral(pixels)[0] if turns else [pdqhash.compute(pixels)[0]], axis=1)


def pdq_searcher(base: Path) -> Callable[[Query], tuple[bool, int, float]]:
    files = [*(base / "small").iterdir(), *(generated(base / "archive", number) for number in range(PDQ_HASHED))]
    index = faiss.IndexBinaryFlat(256)
    with Pool() as pool:
        index.add(np.concatenate(pool.map(pdq, files)))
    index.add(np.random.default_rng(0).integers(0, 256, (TOTAL - len(files), 32), np.uint8))

    def find(query: Query) -> tuple[bool, int, float]:
        start = time.perf_counter()
        places = set(index.range_search(pdq(query[0], turns=True), PDQ_BITS + 1)[2])
        right = {at for at in places if at < len(files) and files[at].name == query[1]}
        return bool(right), len(places - right), time.perf_counter() - start

    return find


def from_disk(base: Path, query: Query) -> float:
    """A command's seconds when the system has cached nothing of the index."""
    with next((base / "cache/index").glob("*.sqlite")).open("rb") as index:
        os.fsync(index.fileno())
        os.posix_fadvise(index.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    start = time.perf_counter()
    result = json.loads(output([BINARY, "duplicates", "--json", "--no-rescan", base / "archive", query[0]]))
    assert result["data"]["scanned"] >= TOTAL and result["data"]["match_count"] == 1, result
    return time.perf_counter() - start


def main() -> None:
    base, edits = Path(sys.argv[1]).resolve(), [Path(folder).resolve() for folder in sys.argv[2:]]
    os.environ["IMAGE_FORENSICS_CACHE_DIR"] = str(base / "cache")
    queries = lay_out(base, edits)
    build(base)
    everything, peer = [query for some in queries.values() for query in some], pdq_searcher(base)
    with (
        Server(base, *edits, IMAGE_FORENSICS_CACHE_DIR=str(base / "small-cache")) as small,
        Server(base, *edits) as large,
    ):
        outcomes = {
            query: [search(small, base / "small", query, True), search(large, base / "archive", query), peer(query)]
            for query in everything
        }
        memory = [f"{megabytes(server.process.pid):.0f} MB" for server in (small, large)]
    times = [sorted(outcomes[query][side][2] for query in everything) for side in range(3)]
    stored = sum(file.stat().st_size for file in (base / "cache/index").iterdir())
    rows = [
        ["", "Originals alone", "Among a million", "PDQ in FAISS, a million"],
        *(
            [
                f"Found, of {len(some)} copies of {kind} pictures",
                *(str(sum(outcomes[query][side][0] for query in some)) for side in range(3)),
            ]
            for kind, some in queries.items()
        ),
        ["Wrong files", *(str(sum(outcomes[query][side][1] for query in everything)) for side in range(3))],
        ["One search: median (slowest)", *(f"{median(seconds):.2f} s ({seconds[-1]:.2f} s)" for seconds in times)],
        ["The same from a cold disk", "", f"{from_disk(base, everything[0]):.2f} s", ""],
        ["Peak memory", *memory, ""],
        ["Stored for each picture", "", f"{stored / TOTAL:,.0f} bytes", "32 bytes"],
    ]
    publish("performance.md", "million", rows)


if __name__ == "__main__":
    main()
