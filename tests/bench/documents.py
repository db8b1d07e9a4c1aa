"""documents.py BINARY [COUNT]: whether documents on one template stay apart, while their forwarded copies are found.

It draws COUNT (200) documents from each of three templates. Every fifth is also forwarded: reduced to between 55 and
90 % and saved as a JPEG. Exits 1 if a group holds two documents, or if a copy is missed.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

SYLLABLES = ["an", "bel", "cor", "den", "el", "fin", "gar", "hol", "is", "lan", "mer", "nor", "ost", "ril", "ton"]
FORWARD_EVERY = 5


def word(rng: random.Random) -> str:
    return "".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))).capitalize()


def amount(rng: random.Random) -> str:
    return f"{rng.uniform(10, 2000):,.2f}"


def date(rng: random.Random) -> str:
    return f"2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


class Sheet:
    def __init__(self, width: int, height: int, ground: str) -> None:
        self.image = Image.new("RGB", (width, height), ground)
        self.draw = ImageDraw.Draw(self.image)

    def text(self, x: int, y: int, words: str, size: int, ink: str = "#222", anchor: str = "la") -> None:
        self.draw.text((x, y), words, ink, ImageFont.load_default(size), anchor)


def payment(rng: random.Random) -> Image.Image:
    """A phone's screen in dark colours, with four fields."""
    sheet = Sheet(1080, 2340, "#14181f")
    sheet.draw.ellipse((440, 300, 640, 500), "#2fa86a")
    sheet.text(540, 580, "Payment sent", 56, "#eee", "ma")
    sheet.text(540, 700, amount(rng), 110, "#fff", "ma")
    fields = {"To": word(rng), "Date": date(rng), "Reference": str(rng.randrange(10**9)), "Fee": "0.00"}
    for row, (name, value) in enumerate(fields.items()):
        sheet.text(90, 1050 + 130 * row, name, 40, "#98a2b0")
        sheet.text(990, 1050 + 130 * row, value, 40, "#eee", "ra")
    sheet.draw.rounded_rectangle((90, 2050, 990, 2190), 70, "#3672e8")
    sheet.text(540, 2092, "Done", 48, "#fff", "ma")
    return sheet.image


def invoice(rng: random.Random) -> Image.Image:
    """An A4 sheet with a table, and much small print that never changes."""
    sheet, fixed = Sheet(1240, 1754, "white"), random.Random(0)
    sheet.draw.rectangle((0, 0, 1240, 130), "#24425f")
    sheet.text(80, 40, "INVOICE", 48, "white")
    sheet.text(80, 200, f"{word(rng)} {word(rng)}", 24)
    sheet.text(1160, 200, f"No. {rng.randrange(10**6)} of {date(rng)}", 22, anchor="ra")
    for row in range(6):
        sheet.draw.line((80, 420 + 60 * row, 1160, 420 + 60 * row), "#999")
        sheet.text(90, 438 + 60 * row, f"{word(fixed)} {word(fixed)}", 22)
        sheet.text(1150, 438 + 60 * row, amount(rng), 22, anchor="ra")
    for row in range(18):
        sheet.text(80, 1150 + 26 * row, " ".join(word(fixed).lower() for _ in range(16)), 16, "#555")
    return sheet.image


def ticket(rng: random.Random) -> Image.Image:
    """A wide card on which only two short lines change."""
    sheet = Sheet(1000, 460, "#f6f1e4")
    sheet.draw.rectangle((20, 20, 980, 440), outline="#7a2d1e", width=4)
    sheet.text(60, 50, "Parking permit", 54, "#7a2d1e")
    for row, line in enumerate(["Display behind the windscreen.", "Valid in all marked bays.", "Not transferable."]):
        sheet.text(60, 290 + 40 * row, line, 24)
    sheet.text(60, 160, f"Number {rng.randrange(10**7):07}", 26)
    sheet.text(60, 205, f"Until {date(rng)}", 26)
    return sheet.image


TEMPLATES: list[Callable[[random.Random], Image.Image]] = [payment, invoice, ticket]


def draw_all(folder: Path, count: int) -> None:
    rng = random.Random(1)
    for template in TEMPLATES:
        for number in range(count):
            image, name = template(rng), f"{template.__name__}{number}"
            image.save(folder / f"{name}.png", compress_level=1)
            if number % FORWARD_EVERY == 0:
                scale = rng.uniform(0.55, 0.9)
                small = image.resize((int(image.width * scale), int(image.height * scale)), Image.Resampling.LANCZOS)
                small.save(folder / f"{name}.jpg", quality=rng.randint(60, 85))


def main(binary: str, count: str = "200") -> bool:
    with tempfile.TemporaryDirectory() as folder:
        draw_all(Path(folder), int(count))
        forwarded = len(list(Path(folder).glob("*.jpg")))
        listed = subprocess.run([binary, "duplicates", "--json", folder], capture_output=True, check=True).stdout
    groups = [{Path(file["path"]).stem for file in group["files"]} for group in json.loads(listed)["data"]["groups"]]
    found = sum(len(group) == 1 for group in groups)
    print(f"{found} of {forwarded} forwarded copies found, {len(groups) - found} false groups")
    return found == forwarded == len(groups)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
