"""large.py [PHOTO]: time and memory of the commands on a photo enlarged to 120 MP. Writes docs/performance.md."""

import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from harness import BINARY, Command, output, peak, publish
from scenes import landscape


def measure(name: str, arguments: Command) -> list[str]:
    start = time.perf_counter()
    megabytes = peak([BINARY, *arguments])
    return [name, f"{time.perf_counter() - start:.1f} s", f"{megabytes:.0f} MB"]


def main(scratch: Path) -> None:
    photo = (Image.open(sys.argv[1]) if sys.argv[1:] else landscape(7, 4032, 3024)).convert("RGB")
    a, b, crop, small, out = (scratch / name for name in ("a.jpg", "b.jpg", "crop.jpg", "small.jpg", "out.png"))
    photo.resize((4000, 3000)).save(small, quality=90)
    large = photo.resize((12_000, 10_000))
    large.save(a, quality=90)
    large.crop((600, 500, 11_800, 9_900)).save(crop, quality=85)
    large.paste(large.crop((0, 0, 900, 700)), (5000, 6000))
    large.save(b, quality=85)
    output([BINARY, "hashes", small])
    commands: dict[str, Command] = {
        "`hashes`": ["hashes", a],
        "`compare`, with a retouched copy": ["compare", a, b],
        "`diff`, with that copy, PNG written": ["diff", a, b, "-o", out],
        "`diff`, with a crop, PNG written": ["diff", a, crop, "-o", out],
        "`view --view ela`": ["view", a, "--view", "ela", "-o", out],
        "`view --view ghost`": ["view", a, "--view", "ghost", "-o", out],
        "`inspect`, at 12 MP": ["inspect", small],
    }
    rows = [measure(name, arguments) for name, arguments in commands.items()]
    publish("performance.md", "large", [["Command", "Time", "Peak memory"], *rows])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
