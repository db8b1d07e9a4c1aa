"""pages.py BINARY FILE...: holds the first page of each PDF against pdftoppm, and its signatures against pdfsig.

Both sides are timed as whole commands that draw the page at 150 dots an inch into a PNG, the best of three runs.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

# Two programs smooth edges otherwise, and may stand in other fonts, so pages are blurred by about a letter's stroke.
BLUR = 3
MAX_STEP = 40
MAX_SHARE_APART = 0.01


def best_seconds(*command: str | Path) -> float | None:
    """Gives None if the command fails."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        if subprocess.run(command, capture_output=True, check=False).returncode:
            return None
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def share_apart(ours: Path, theirs: Path) -> float:
    shown = Image.open(ours).convert("L")
    reference = Image.open(theirs).convert("L").resize(shown.size, Image.Resampling.LANCZOS)
    a, b = (np.asarray(page.filter(ImageFilter.GaussianBlur(BLUR)), dtype=int) for page in (shown, reference))
    return float((abs(a - b) > MAX_STEP).mean())


def compare_pages(binary: str, files: list[str], scratch: Path) -> None:
    ratios, agreeing = [], 0
    for file in files:
        reference = ("pdftoppm", "-r", "150", "-png", "-cropbox", "-singlefile", file, scratch / "theirs")
        theirs, ours = best_seconds(*reference), best_seconds(binary, "facts", file, "--part", "p1")
        # For a file that it cannot read, pdftoppm writes one pixel.
        theirs = theirs if theirs and Image.open(scratch / "theirs.png").width > 1 else None
        if not theirs or not ours:
            print(f"{file}: drawn by {'us' if ours else 'pdftoppm' if theirs else 'neither'}")
            continue
        (scratch / "ours.png").unlink(missing_ok=True)
        best_seconds(binary, "view", file, "--part", "p1", "-o", scratch / "ours.png")
        apart = share_apart(scratch / "ours.png", scratch / "theirs.png")
        agreeing += apart <= MAX_SHARE_APART
        ratios.append(ours / theirs)
        if apart > MAX_SHARE_APART or ours > theirs:
            print(f"{file}: {apart:.1%} of the page apart, {ours * 1000:.0f} ms against {theirs * 1000:.0f}")
    print(f"{agreeing} of {len(ratios)} pages agree")
    print(f"our time over pdftoppm's: median {statistics.median(ratios):.2f}, at most {max(ratios):.2f}")


def compare_signatures(binary: str, files: list[str]) -> None:
    agreeing = count = 0
    for file in files:
        theirs = subprocess.run(["pdfsig", "-nocert", file], capture_output=True, check=False).stdout
        report = json.loads(
            subprocess.run([binary, "inspect", file, "--json"], capture_output=True, check=False).stdout
        )
        findings = [
            found for found in report.get("data", {}).get("findings", []) if found["check"] == "document_signature"
        ]
        states = [state for found in findings for name, state in found["evidence"].items() if name.startswith("state")]
        valid = theirs.count(b"Signature is Valid")
        if states or valid:
            count, agreeing = count + 1, agreeing + (states.count("intact") == valid)
        if states.count("intact") != valid:
            print(f"{file}: {states}, where pdfsig finds {valid} valid")
    print(f"{agreeing} of {count} signed files agree")


def main(binary: str, files: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        compare_pages(binary, files, Path(scratch))
    compare_signatures(binary, files)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
