"""speed.py [PHOTOS]: times us beside the peers, checks that the answers agree, and writes docs/performance.md.

PHOTOS is a folder tree of real files. Without it, made-up photos are used. Needs ExifTool, Chromium,
GNU time, the npm packages and requirements.txt.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import imagehash
import numpy as np
import pdqhash
import pillow_heif
from PIL import Image

from harness import BINARY, ODIFF, ROOT, Server, megabytes, output, peak, publish, race
from scenes import landscape

NATIVE = ROOT / "target/release/examples/native"
Row = list[str]


def row(work: str, peer: str, ours: float, theirs: float) -> Row:
    return [work, f"{ours * 1000:.0f} ms", peer, f"{theirs * 1000:.0f} ms", f"{theirs / ours:.2f}x"]


def versus(
    work: str, peer: str, ours: Callable[[], Any], theirs: Callable[[], Any], agree: Callable[[Any, Any], bool]
) -> Row:
    (our_time, our_answer), (their_time, their_answer) = race(ours, theirs)
    assert agree(our_answer, their_answer), (work, our_answer, their_answer)
    return row(work, peer, our_time, their_time)


def within(bits: int) -> Callable[[list[str], list[str]], bool]:
    return lambda ours, theirs: all(
        (int(a, 16) ^ int(b, 16)).bit_count() <= bits for a, b in zip(ours, theirs, strict=True)
    )


def all_hashes(path: Path) -> list[str]:
    image = Image.open(path)
    hashes = [str(hasher(image)) for hasher in (imagehash.phash, imagehash.dhash, imagehash.average_hash)]
    pdq = np.packbits(pdqhash.compute(np.asarray(image.convert("RGB")))[0]).tobytes().hex()
    return [*hashes, str(imagehash.whash(image)), pdq]


def hashing(server: Server, jpegs: list[Path], screenshot: Path, heic: Path) -> Iterator[Row]:
    def phashes(work: str, peer: str, files: list[Path], slack: int) -> Row:
        return versus(
            work,
            peer,
            lambda: [server.call("image_hashes", url=file)["phash"] for file in files],
            lambda: [str(imagehash.phash(Image.open(file))) for file in files],
            within(slack),
        )

    yield phashes(f"Exact pHash, {len(jpegs)} JPEGs of 8 MP or more", "ImageHash", jpegs, 0)
    yield phashes("pHash, 31 MP PNG", "ImageHash", [screenshot], 0)
    yield phashes("pHash, 12 MP HEIC", "pillow-heif + ImageHash", [heic], 4)
    names = ["phash", "dhash", "ahash", "whash", "pdq"]
    yield versus(
        "All hashes with PDQ, 8 MP JPEG",
        "ImageHash + pdqhash",
        lambda: list(map(server.call("image_hashes", url=jpegs[0], algorithms=names).get, names)),
        lambda: all_hashes(jpegs[0]),
        within(4),
    )


def diffing(server: Server, a: Path, b: Path, memory: list[Row]) -> Iterator[Row]:
    commands: dict[str, list[str | Path]] = {
        "odiff --antialiasing": [ODIFF, a, b, a.with_name("odiff.png"), "--antialiasing", "--parsable-stdout"],
        "pixelmatch": ["node", ROOT / "bench/pixelmatch.js", a, b, a.with_name("pixelmatch.png")],
    }
    for peer, command in commands.items():
        (ours, count), (theirs, printed) = race(
            lambda: server.call(
                "compare_images", image1_path=a, image2_path=b, diff_output_path=a.with_name("ours.png")
            )["diffPixels"],
            partial(output, command),
            rounds=2 if peer == "pixelmatch" else 7,
        )
        # odiff has an anti-aliasing test of its own.
        assert abs(int(printed.split(";")[0]) - count) <= (0 if peer == "pixelmatch" else count / 10), (count, printed)
        yield row("Diff of two 31 MP screenshots, PNG written", peer, ours, theirs)
    memory.append(
        ["That diff, ours", f"{peak([BINARY, 'diff', a, b, '--no-align', '-o', a.with_name('ours.png')]):.0f} MB"]
    )
    memory.append(["That diff, odiff", f"{peak(commands['odiff --antialiasing']):.0f} MB"])


def metadata(photo: Path, folder: list[Path]) -> Iterator[Row]:
    def agree(ours: str, theirs: str) -> bool:
        makes = [json.loads(line)["data"]["camera_make"] for line in ours.splitlines()]
        return makes == [str(tags.get("Make", "")).strip() or None for tags in json.loads(theirs)]

    def exif(work: str, files: list[Path]) -> Row:
        exiftool: list[str | Path] = ["exiftool", "-q", "-json", "-n", "-EXIF:all", *files]
        return versus(
            work, "ExifTool", lambda: output([BINARY, "exif", "--json", *files]), lambda: output(exiftool), agree
        )

    yield exif("`exif` command, one photo", [photo])
    yield exif(f"`exif` command, {len(folder)} photos", folder)
    yield versus(
        "`inspect` command, 8 MP JPEG",
        "ExifTool",
        lambda: output([BINARY, "inspect", photo]),
        lambda: output(["exiftool", photo]),
        lambda a, b: bool(a and b),
    )


def fingerprints(jpegs: list[Path], scratch: Path) -> Row:
    """One file to a folder, so that each side has one core. Every round has new names and new bytes."""
    with Server(scratch, IMAGE_FORENSICS_CACHE_DIR=str(scratch / "cache")) as server:
        rounds = [[Path(tempfile.mkdtemp(dir=scratch)) for _ in jpegs] for _ in range(7)]
        for number, folders in enumerate(rounds):
            for folder, file in zip(folders, jpegs, strict=True):
                (folder / "a.jpg").write_bytes(file.read_bytes() + bytes(number))
        return versus(
            "Fingerprint and index those JPEGs",
            "ImageHash, pHash alone",
            lambda: [server.call("find_duplicates", directory=folder)["newly_read"] for folder in rounds.pop()],
            lambda: [imagehash.phash(Image.open(file)) for file in jpegs],
            lambda read, _: all(read),
        )


def costs(server: Server, jpeg: Path, screenshot: Path, scratch: Path) -> Iterator[Row]:
    for name, file in [("8 MP JPEG", jpeg), ("31 MP PNG", screenshot)]:
        [(ours, _)] = race(partial(server.call, "image_hashes", url=file))
        native = float(output([NATIVE, "phash", file]).split()[0])
        yield [
            f"Sandbox and server against the native core: pHash, {name}",
            f"{ours / native:.2f}x ({ours * 1000:.0f} ms, {native * 1000:.0f} ms)",
        ]
    [(handshake, _)] = race(lambda: Server(IMAGE_FORENSICS_CACHE_DIR=str(scratch / "cold")).__exit__())
    yield ["Start and handshake, cold cache", f"{handshake * 1000:.0f} ms"]
    photo = Image.open(jpeg).convert("RGB")
    photo.resize((6528, 4896)).save(scratch / "large.jpg", quality=92)
    for megapixels, file in [(8, jpeg), (32, scratch / "large.jpg")]:
        [(seconds, _)] = race(partial(server.call, "inspect_image", url=file, depth="full"), rounds=2)
        yield [f"Full inspection, {megapixels} MP, one core", f"{seconds:.2f} s"]
    for size in ((4000, 3000), (12000, 10000)):
        photo.resize(size).save(scratch / "sized.jpg", quality=90)
        with Server(scratch) as fresh:
            fresh.call("image_hashes", url=scratch / "sized.jpg")
            yield [
                f"Peak memory of the server: pHash, {size[0] * size[1] // 10**6} MP JPEG",
                f"{megabytes(fresh.process.pid):.0f} MB",
            ]


def made_up(folder: Path) -> Path:
    photo, exif = landscape(7, 4032, 3024), Image.open(ROOT / "fixtures/photo.jpg").getexif()
    photo.save(folder / "12mp.heic", quality=50, tile_size=512)
    photo.save(folder / "12mp.jpg", quality=90, exif=exif)
    photo.resize((3264, 2448)).save(folder / "8mp.jpg", quality=92, exif=exif)
    for number in range(50):
        shutil.copy(ROOT / "fixtures/photo.jpg", folder / f"{number}.jpg")
    return folder


def main() -> None:
    pillow_heif.register_heif_opener()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        photos = Path(sys.argv[1]).resolve() if sys.argv[1:] else made_up(scratch)
        files = [file for file in sorted(photos.rglob("*")) if file.suffix.lower() in (".jpg", ".heic")]
        pixels = {file: int(np.prod(Image.open(file).size)) for file in files}
        jpegs = sorted(
            (file for file in files if file.suffix.lower() == ".jpg" and pixels[file] > 7.9e6), key=pixels.__getitem__
        )
        heic = max((file for file in files if file.suffix.lower() == ".heic"), key=pixels.__getitem__)
        a, b = scratch / "a.png", scratch / "b.png"
        output(["node", ROOT / "bench/screenshots.js", ROOT / "fixtures/photo.jpg", a, b])
        memory: list[Row] = []
        with Server(photos, scratch) as server:
            rows = [*hashing(server, jpegs, a, heic), fingerprints(jpegs, scratch), *diffing(server, a, b, memory)]
            rows += metadata(
                jpegs[0], [file for file in files if file.parent == jpegs[0].parent and file.suffix.lower() == ".jpg"]
            )
            publish("performance.md", "speed", [["Work", "Ours", "Peer", "Peer's time", "We are faster by"], *rows])
            publish("performance.md", "costs", [["What", "Measured"], *costs(server, jpegs[0], a, scratch), *memory])


if __name__ == "__main__":
    main()
