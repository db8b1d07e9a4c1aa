"""speed.py [PHOTOS]: times us beside the peers, checks that the answers agree, and writes docs/performance.md.

PHOTOS is laid out as `samples.py` says. Without it, made-up files are used.
Needs ExifTool, Poppler, ffmpeg, Chromium, GNU time, and what .ci/setup installs.
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

import imagehash
import numpy as np
import pdqhash
import pillow_heif
from PIL import Image

from harness import BINARY, ODIFF, ROOT, Server, Timing, output, publish, turns
from samples import Samples

NATIVE = ROOT / "target/native/release/examples/native"
# The page is one pair, so no other files even out a slow spell of the machine.
DIFF_ROUNDS = 25
HEADING = ["Work", "Files", "Peer", "Times as fast: median (range)", "Ours", "The peer's", "Cores: ours, the peer's"]
Row = list[str]
Case = TypeVar("Case")


def spread(ratios: list[float]) -> str:
    return f"{median(ratios):.2f}" + f" ({min(ratios):.2f} to {max(ratios):.2f})" * (len(ratios) > 1)


def versus(
    names: tuple[str, str],
    cases: Sequence[Case],
    ours: Callable[[Case], Any],
    theirs: Callable[[Case], Any],
    agree: Callable[[Any, Any], bool],
    rounds: int = 5,
) -> Row:
    """`names` are the work and the peer."""
    pairs: list[list[Timing]] = []
    for case in cases:
        pairs.append(turns(partial(ours, case), partial(theirs, case), rounds=rounds))
        assert agree(pairs[-1][0].answer, pairs[-1][1].answer), (names, case, pairs[-1])
    times = [f"{median(pair[side].seconds for pair in pairs) * 1000:.0f} ms" for side in (0, 1)]
    cores = ", ".join(f"{median(pair[side].cores for pair in pairs):.1f}" for side in (0, 1))
    return [names[0], str(len(cases)), names[1], spread([b.seconds / a.seconds for a, b in pairs]), *times, cores]


def within(bits: int) -> Callable[[list[str], list[str]], bool]:
    return lambda ours, theirs: all(
        (int(a, 16) ^ int(b, 16)).bit_count() <= bits for a, b in zip(ours, theirs, strict=True)
    )


def all_hashes(path: Path) -> list[str]:
    image = Image.open(path)
    hashes = [str(hasher(image)) for hasher in (imagehash.phash, imagehash.dhash, imagehash.average_hash)]
    pdq = np.packbits(pdqhash.compute(np.asarray(image.convert("RGB")))[0]).tobytes().hex()
    return [*hashes, str(imagehash.whash(image)), pdq]


def hashing(server: Server, samples: Samples) -> Iterator[Row]:
    def ours(file: Path) -> list[str]:
        return [server.call("image_hashes", url=file)["phash"]]

    def theirs(file: Path) -> list[str]:
        return [str(imagehash.phash(Image.open(file)))]

    yield versus(("Exact pHash, camera JPEGs", "ImageHash"), samples.jpegs, ours, theirs, within(0))
    progressive = [path for path in samples.web if Image.open(path).info.get("progressive")][:20]
    yield versus(("pHash, progressive JPEGs of web size", "ImageHash"), progressive, ours, theirs, within(0))
    yield versus(("pHash, a full-page screenshot", "ImageHash"), samples.page[:1], ours, theirs, within(0))
    yield versus(("pHash, phone HEICs", "pillow-heif + ImageHash"), samples.heics, ours, theirs, within(4), 3)
    names = ["phash", "dhash", "ahash", "whash", "pdq"]
    yield versus(
        ("All hashes with PDQ, JPEG", "ImageHash + pdqhash"),
        samples.jpegs[::8],
        lambda file: list(map(server.call("image_hashes", url=file, algorithms=names).get, names)),
        all_hashes,
        within(4),
        3,
    )


def retouched(photo: Path, scratch: Path) -> tuple[Path, Path]:
    """As two PNGs, which both sides decode to the same pixels."""
    image, (a, b) = Image.open(photo).convert("RGB"), (scratch / f"{photo.stem}-{side}.png" for side in "ab")
    image.save(a, compress_level=1)
    image.paste(image.crop((0, 0, 400, 300)), (800, 700))
    image.save(b, compress_level=1)
    return a, b


def diffing(screens: tuple[Path, Path], photos: list[tuple[Path, Path]], scratch: Path) -> Iterator[Row]:
    picture = scratch / "diff.png"

    def ours(pair: tuple[Path, Path], *flags: str) -> Any:
        printed = output([BINARY, "diff", "--json", *pair, "-o", picture.with_stem("ours"), *flags])
        return json.loads(printed)["data"]["diff_pixels"]

    def unaligned(pair: tuple[Path, Path]) -> Any:
        return ours(pair, "--no-align")

    def odiff(pair: tuple[Path, Path]) -> int:
        return int(output([ODIFF, *pair, picture, "--antialiasing", "--parsable-stdout"]).split(";")[0])

    def pixelmatch(pair: tuple[Path, Path]) -> int:
        return int(output(["node", ROOT / "tests/bench/pixelmatch.js", *pair, picture]))

    def nearly(count: int, other: int) -> bool:
        """odiff has an anti-aliasing test of its own."""
        return abs(count - other) <= count / 10

    work, peer = "`diff` command, a full-page screenshot, PNG written", "odiff --antialiasing"
    yield versus((work, peer), [screens], ours, odiff, nearly, DIFF_ROUNDS)
    yield versus(("The same with `--no-align`", peer), [screens], unaligned, odiff, nearly, DIFF_ROUNDS)
    yield versus((work, "pixelmatch"), [screens], ours, pixelmatch, int.__eq__, 1)
    yield versus(("`diff` command, retouched photos as PNGs", peer), photos, ours, odiff, nearly, 3)


def metadata(jpegs: list[Path]) -> Iterator[Row]:
    def ours(files: list[Path]) -> list[str | None]:
        return [
            json.loads(line)["data"]["camera_make"] for line in output([BINARY, "exif", "--json", *files]).splitlines()
        ]

    def exiftool(files: list[Path]) -> list[str | None]:
        listed = json.loads(output(["exiftool", "-q", "-json", "-n", "-EXIF:all", *files]))
        return [str(tags.get("Make", "")).strip() or None for tags in listed]

    yield versus(
        ("`exif` command, one photo", "ExifTool"), [[path] for path in jpegs[::4]], ours, exiftool, list.__eq__, 3
    )
    yield versus(("`exif` command, the folder", "ExifTool"), [jpegs], ours, exiftool, list.__eq__)


def unpacking(jpegs: list[Path], scratch: Path) -> Iterator[Row]:
    document, clip = scratch / "photos.pdf", scratch / "clip.mp4"
    first, *rest = (Image.open(file).convert("RGB").reduce(2) for file in jpegs[:12])
    first.save(document, save_all=True, append_images=rest)
    source = ["-f", "lavfi", "-i", "testsrc2=size=1920x1080:duration=4", "-pix_fmt", "yuv420p"]
    output(["ffmpeg", "-v", "error", *source, "-g", "25", "-preset", "veryfast", clip])
    yield versus(
        ("`parts` command, a PDF of photos", "pdfimages -list"),
        [document],
        lambda file: len(json.loads(output([BINARY, "parts", "--json", file]))["data"]["parts"]),
        lambda file: len(output(["pdfimages", "-list", file]).splitlines()) - 2,
        int.__eq__,
    )
    frame = scratch / "frame.png"
    yield versus(
        ("`view` command, a key frame of 1080p H.264", "ffmpeg"),
        [clip],
        lambda file: output([BINARY, "view", file, "--part", "k3", "-o", frame.with_stem("key")]),
        lambda file: output(
            ["ffmpeg", "-v", "error", "-y", "-ss", "2", "-i", file, "-frames:v", "1", "-s", "1568x882", frame]
        ),
        lambda _, __: frame.exists() and frame.with_stem("key").exists(),
    )


def sandbox_cost(server: Server, kind: str, files: list[Path]) -> Row:
    """The server's time includes reading and SHA-256. The native core gives its fastest round."""
    ratios = []
    for file in files:
        [ours] = turns(partial(server.call, "image_hashes", url=file), rounds=3)
        ratios.append(ours.seconds / float(output([NATIVE, "phash", file]).split()[0]))
    return [f"pHash, {kind}", spread(ratios)]


def main(scratch: Path) -> None:
    pillow_heif.register_heif_opener()
    samples = Samples.of(sys.argv[1:], scratch)
    photos, jpegs = samples.folder, samples.jpegs
    assert shutil.which("exiftool") and jpegs and samples.heics
    with Server(photos, scratch) as server:
        rows = [*hashing(server, samples)]
        rows += diffing(samples.page, [retouched(photo, scratch) for photo in jpegs[::8]], scratch)
        publish("performance.md", "speed", [HEADING, *rows, *metadata(jpegs), *unpacking(jpegs, scratch)])
    # So that no idle core helps the server.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with Server(photos, scratch) as server:
        kinds = {"camera JPEGs": jpegs, "a full-page screenshot": [samples.page[0]], "phone HEICs": samples.heics[:2]}
        costs = [sandbox_cost(server, kind, files) for kind, files in kinds.items()]
        publish("performance.md", "sandbox", [["Work", "Times the native core's: median (range)"], *costs])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
