"""The files that the benchmarks time.

A folder of real ones has `camera`, with JPEGs and HEICs as cameras wrote them; `web`, with JPEGs of web size, some of
them progressive; and `page`, with two versions of one full-page screenshot as PNGs.
"""

from pathlib import Path
from typing import NamedTuple, Self

from PIL import Image

from harness import ROOT, output
from scenes import landscape


def make_up(folder: Path) -> Path:
    """Drawn files flatter us, so they serve only to try a benchmark out. It needs Chromium and pillow-heif."""
    camera, web, page = (folder / name for name in ("camera", "web", "page"))
    for part in (camera, web, page):
        part.mkdir(parents=True)
    photo, exif = landscape(7, 4032, 3024), Image.open(ROOT / "fixtures/photo.jpg").getexif()
    photo.save(camera / "12mp.heic", quality=50, tile_size=512)
    for number, width in enumerate((2048, 3264, 4032, 6000)):
        scaled = photo.resize((width, width * 3 // 4))
        scaled.save(camera / f"{width}.jpg", quality=92, exif=exif, subsampling=1 + number % 2)
    for seed in range(20):
        landscape(seed, 1024, 768).save(web / f"{seed}.jpg", quality=80, progressive=seed % 4 == 0)
    output(["node", ROOT / "tests/bench/screenshots.js", ROOT / "fixtures/photo.jpg", page / "a.png", page / "b.png"])
    return folder


class Samples(NamedTuple):
    folder: Path
    jpegs: list[Path]
    heics: list[Path]
    web: list[Path]
    page: tuple[Path, Path]

    @classmethod
    def of(cls, arguments: list[str], scratch: Path) -> Self:
        """Takes the folder that the first argument names, or else makes one up in `scratch`."""
        folder = Path(arguments[0]).resolve() if arguments else make_up(scratch / "samples")

        def files(part: str, ending: str) -> list[Path]:
            return [path for path in sorted((folder / part).iterdir()) if path.suffix.lower() == ending]

        before, after = files("page", ".png")
        return cls(folder, files("camera", ".jpg"), files("camera", ".heic"), files("web", ".jpg"), (before, after))
