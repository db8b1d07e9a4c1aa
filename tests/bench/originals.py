"""originals.py BINARY FOLDER...: how often honest camera files get a finding, and how maker notes agree with ExifTool.

A camera original is a JPEG or HEIC that names its make, has the size that its EXIF records and at least 0.3 MP, and
shows ExifTool no sign of other software: no known editor, no XMP toolkit or history, no Photoshop or Adobe segment,
and no later time of modification. Each content counts once.
"""

import hashlib
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MAKERS = re.compile(r"apple|canon|nikon|sony|fuji|olympus|om digital|panasonic|pentax|ricoh imaging|samsung", re.I)
SOFTWARE = re.compile(
    r"adobe|photo|gimp|picasa|acd|lightroom|paint|viewer|irfan|xnview|digikam|quicktime|editor|capture|transfer|"
    r"shotwell|darktable|magick|aperture|exif|browser|view|master|camedia|studio|converter|snapseed|instagram|google",
    re.I,
)
REWRITTEN = ("HistoryAction", "PhotoshopQuality", "DCTEncodeVersion", "IPTCDigest", "ProcessingSoftware")
# Our field, and ExifTool's names for it in the order that it is looked for.
IDENTIFIERS = {
    "serial_number": ("SerialNumber", "InternalSerialNumber"),
    "owner": ("OwnerName",),
    "shutter_count": ("ShutterCount",),
}
MIN_PIXELS = 300_000


def exiftool(folders: list[str]) -> list[Json]:
    kinds = [part for kind in ("jpg", "jpeg", "heic", "heif", "mpo") for part in ("-ext", kind)]
    listed = subprocess.run(["exiftool", "-r", "-q", "-json", "-n", *kinds, *folders], capture_output=True).stdout
    files = json.loads(listed.decode(errors="replace"), parse_int=str, parse_float=str)
    distinct = {hashlib.sha256(Path(tags["SourceFile"]).read_bytes()).digest(): tags for tags in files}
    return sorted(distinct.values(), key=lambda tags: tags["SourceFile"])


def is_original(tags: Json) -> bool:
    size = sorted(tags.get("ImageSize", "0 0").split())
    recorded = sorted(str(tags.get(name)) for name in ("ExifImageWidth", "ExifImageHeight"))
    names = " ".join(str(tags.get(name, "")) for name in ("Software", "CreatorTool", "XMPToolkit"))
    return (
        bool(tags.get("Make"))
        and size == recorded
        and int(size[0]) * int(size[1]) >= MIN_PIXELS
        and not SOFTWARE.search(names)
        and not any(name in tags for name in REWRITTEN)
        and tags.get("ModifyDate", "")[:16] in ("", tags.get("DateTimeOriginal", "")[:16])
    )


def inspect(binary: str, files: list[Json], depth: str) -> list[Json]:
    command = [binary, "inspect", "--json", "--depth", depth, *(tags["SourceFile"] for tags in files)]
    return [
        json.loads(line).get("data", {}) for line in subprocess.run(command, capture_output=True).stdout.splitlines()
    ]


def report_findings(binary: str, originals: list[Json]) -> None:
    flagged: Counter[str] = Counter()
    for tags, data in zip(originals, inspect(binary, originals, "full"), strict=True):
        doubts = [finding for finding in data["findings"] if finding.get("weight") in ("strong", "weak")]
        flagged.update({finding["weight"] for finding in doubts})
        for finding in doubts:
            print(f"{tags['SourceFile']}: {finding['weight']} {finding['check']}: {finding['summary']}")
    for weight in ("strong", "weak"):
        print(f"{weight}: {flagged[weight]} of {len(originals)} originals ({flagged[weight] / len(originals):.1%})")


def quoted(value: str) -> str:
    """Sony's internal serial number is a list of bytes, which ExifTool too prints in hexadecimal."""
    return bytes(map(int, value.split())).hex() if re.fullmatch(r"\d{1,3}( \d{1,3}){3,5}", value) else value.strip()


def report_identifiers(binary: str, files: list[Json]) -> None:
    captures = [data.get("capture", {}) for data in inspect(binary, files, "quick")]
    for field, names in IDENTIFIERS.items():
        agreeing = total = 0
        for tags, capture in zip(files, captures, strict=True):
            # Cameras fill an unset field with blanks or zeros, and Canon's with "unknown".
            given = (quoted(tags.get(name, "")) for name in names)
            expected = next((value for value in given if value.strip("0 ") not in ("", "unknown")), None)
            if expected is not None:
                total += 1
                # Each side has its own stand-in for a byte that is not UTF-8.
                agrees = str(capture.get(field)).replace("\ufffd", "?") == expected
                agreeing += agrees
                if not agrees:
                    print(f"{tags['SourceFile']}: {field} {capture.get(field)!r}, ExifTool {expected!r}")
        print(f"{field}: {agreeing} of {total} agree with ExifTool")


def main(binary: str, *folders: str) -> None:
    files = exiftool(list(folders))
    report_findings(binary, [tags for tags in files if is_original(tags)])
    report_identifiers(binary, [tags for tags in files if MAKERS.search(str(tags.get("Make", "")))])


if __name__ == "__main__":
    main(*sys.argv[1:])
