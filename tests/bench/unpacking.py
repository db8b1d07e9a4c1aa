"""unpacking.py BINARY FILE...: holds the parts of PDFs against pdfimages, and of videos against ffmpeg and ExifTool.

It prints a line for each file, and exits 1 if one disagrees. A file that we refuse by name does not.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

# Of pixelmatch's scale. It allows about two levels, for the rounding from YUV to RGB.
THRESHOLD = "0.01"


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def ours(binary: str, *arguments: str | Path) -> Any:
    return json.loads(output(binary, *arguments, "--json"))


def pdf_faults(binary: str, file: Path, parts: list[Any], scratch: Path) -> list[str]:
    """Each picture that pdfimages writes must be one of ours: a JPEG by its bytes, another by its size and pixels."""
    output("pdfimages", "-j", "-png", file, scratch / "p")
    rows = [line.split() for line in output("pdfimages", "-list", file).splitlines()[2:]]
    faults = []
    for row, written in zip(rows, sorted(scratch.glob("p-*"), key=lambda path: int(path.stem[2:])), strict=True):
        alike = [part for part in parts if [str(part["width"]), str(part["height"])] in (row[3:5], row[4:2:-1])]
        digest = hashlib.sha256(written.read_bytes()).hexdigest()
        if row[2] in ("smask", "mask") or any(part.get("sha256") == digest for part in alike):
            continue
        is_masked = row[2] == "stencil" or [row[0], str(int(row[1]) + 1), "smask"] in [other[:3] for other in rows]
        diffs = (ours(binary, "diff", file, written, "--part-a", part["part"], "--no-align") for part in alike)
        if not alike or not is_masked and all(diff["data"]["different"] for diff in diffs):
            faults.append(
                f"picture {row[1]} on page {row[0]} ({row[5]}, {row[8]}) {'differs' if alike else 'is missing'}"
            )
        elif written.suffix == ".jpg":
            faults.append(f"the JPEG on page {row[0]} is not byte for byte")
    # pdfimages lists nothing of a file that it cannot open.
    is_open = "Pages:" in output("pdfinfo", file)
    return faults + ["a picture too many"] * (is_open and sum("page" in part for part in parts) > len(rows))


def frame_faults(binary: str, file: Path, parts: list[Any], scratch: Path) -> list[str]:
    """The first, a middle and the last key frame must be what ffmpeg shows at their times."""
    faults = []
    for part in [parts[at] for at in sorted({0, len(parts) // 2, len(parts) - 1})]:
        shown, chosen = scratch / f"{part['part']}.png", f"select=gte(t\\,{part['time_seconds'] - 0.002})"
        exact = ["-sws_flags", "neighbor+accurate_rnd+full_chroma_int", "-pix_fmt", "rgb24"]
        output("ffmpeg", "-copyts", "-i", file, "-vf", chosen, "-frames:v", "1", *exact, shown)
        options = ["--part-a", part["part"], "--threshold", THRESHOLD, "--include-aa", "--no-align"]
        result = ours(binary, "diff", file, shown, *options)
        if not result["ok"]:
            faults.append(f"{part['part']}: {result['error']['message']}")
        elif result["data"]["different"] or Image.open(shown).size != (part["width"], part["height"]):
            faults.append(f"{part['part']} differs in {result['data']['percent_diff']} %")
    return faults


def metadata_faults(binary: str, file: Path) -> list[str]:
    theirs = json.loads(output("exiftool", "-json", "-n", file))[0]
    exif = ours(binary, "exif", file).get("data", {})
    faults = []
    for value, names in [
        (exif.get("camera_make"), "Make AndroidMake DeviceManufacturer"),
        (exif.get("camera_model"), "Model AndroidModel SamsungModel DeviceModelName"),
        (exif.get("datetime_original"), "CreationDate ContentCreateDate DateTimeOriginal CreationDateValue CreateDate"),
        ((exif.get("gps") or {}).get("latitude"), "GPSLatitude"),
        ((exif.get("gps") or {}).get("longitude"), "GPSLongitude"),
    ]:
        given = [theirs[name] for name in names.split() if not str(theirs.get(name, "0000")).startswith("0000")]
        agrees = (
            abs(value - one) < 1e-4 if isinstance(value, float) else str(one).startswith(str(value)[:16])
            for one in given
        )
        if not any(agrees) and (given or value is not None):
            faults.append(f"{value} where ExifTool has {given}")
    return faults


def main(binary: str, *files: str) -> bool:
    agreed = True
    for file in map(Path, files):
        listed = ours(binary, "parts", file)
        parts, is_pdf = listed.get("data", {}).get("parts", []), file.suffix.lower() == ".pdf"
        faults = [] if is_pdf else metadata_faults(binary, file)
        with tempfile.TemporaryDirectory() as scratch:
            parts = [part for part in parts if is_pdf or "time_seconds" in part]
            if listed["ok"] and (is_pdf or parts):
                faults += (pdf_faults if is_pdf else frame_faults)(binary, file, parts, Path(scratch))
        outcome = f"{len(parts)} parts" if listed["ok"] else listed["error"]["message"]
        print(f"{file.name}: {outcome}", *faults, sep="; ")
        agreed &= not faults
    return agreed


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
