"""notices.py: prints the licences of the crates that the binary and its components hold, and a note on patents."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# A row of the table of components starts as `CONSTANT = "name" {`.
COMPONENTS = re.findall(r'= "([\w-]+)" \{', (ROOT / "host/src/engine/sandbox/table.rs").read_text())
LICENCE_FILES = ("licen", "copying", "notice", "copyright", "patents", "unlicense")
OPENING = """\
image-forensics is under the MIT licence. It holds the software listed below.

PATENTS

It holds decoders for HEVC (H.265), for HEIC photos and video, and for H.264 video. Patents cover both formats in many
countries, and none of the licences here grants the right to use them. If you ship or use this program commercially,
find out whether you need a licence from the patents' owners or their pools.

DATA

Towns and their time zones are from GeoNames (https://www.geonames.org), under the Creative Commons Attribution 4.0
licence (https://creativecommons.org/licenses/by/4.0/). We keep only names, countries, zones and rounded positions.
"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, text=True)


def linked() -> set[tuple[str, str]]:
    """Each crate's name and version."""
    guests = ["--target=wasm32-wasip2", *(f"--package=image-forensics-{name}" for name in COMPONENTS)]
    trees = [
        cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", *selection)
        for selection in (["--package=image-forensics-python", "--target=all"], guests)
    ]
    return {(name, version[1:]) for name, version, *_ in map(str.split, filter(None, "".join(trees).splitlines()))}


def texts(crate: Any) -> list[str]:
    folder = Path(crate["manifest_path"]).parent
    # The fonts, tables and colour profiles that a crate embeds have licences of their own.
    assets = [path for path in sorted(folder.glob("assets/*")) if "licen" in path.name.lower()]
    entries = [path for path in sorted(folder.iterdir()) if path.name.lower().startswith(LICENCE_FILES)] + assets
    files = [file for path in entries for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
    return [file.read_text(errors="replace").strip() for file in files]


def notices() -> str:
    wanted, holders, listing = linked(), defaultdict(list), []
    for crate in json.loads(cargo("metadata", "--format-version=1"))["packages"]:
        if crate["source"] and (crate["name"], crate["version"]) in wanted:
            name, licences = f"{crate['name']} {crate['version']}", texts(crate)
            # Some crates are published without their licence's text.
            credit = "" if licences else f", by {', '.join(crate['authors']) or 'its authors'}"
            listing.append(f"{name}: {crate['license']}{credit}. {crate['repository'] or ''}".strip())
            for text in licences:
                holders[text].append(name)
    sections = [f"{'=' * 100}\n{', '.join(names)}\n\n{text}\n" for text, names in holders.items()]
    return "\n".join([OPENING, "CRATES\n", *listing, "Rust's standard library: MIT OR Apache-2.0", "", *sections])


if __name__ == "__main__":
    print(notices())
