"""recall.py FOLDER...: the copies that we, pHash and PDQ find, by kind of edit. Writes docs/evidence.md.

Each folder holds files named PHOTO__EDIT.ext, with a PHOTO__original for each photo.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import imagehash
import numpy as np
import pdqhash
from PIL import Image

from harness import BINARY, output, publish

METHODS = ("Ours", "pHash", "PDQ")


def main() -> None:
    total: Counter[str] = Counter()
    hits: Counter[tuple[str, str]] = Counter()
    for folder in map(Path, sys.argv[1:]):
        groups = [
            [Path(file["path"]).stem for file in group["files"]]
            for group in json.loads(output([BINARY, "duplicates", "--json", folder]))["data"]["groups"]
        ]
        assert all(len({name.split("__")[0] for name in group}) == 1 for group in groups), "a group mixes photos"
        for path in folder.glob("*__original.*"):
            original = Image.open(path)
            turns = np.array(pdqhash.compute_dihedral(np.asarray(original))[0])
            for copy in set(folder.glob(path.stem.replace("__original", "__*"))) - {path}:
                edit, image = copy.stem.split("__")[1], Image.open(copy).convert("RGB")
                total[edit] += 1
                hits[edit, "Ours"] += any(path.stem in group and copy.stem in group for group in groups)
                hits[edit, "pHash"] += imagehash.phash(original) - imagehash.phash(image) <= 10
                hits[edit, "PDQ"] += int((turns != pdqhash.compute(np.asarray(image))[0]).sum(axis=1).min() <= 31)
    rows = [[edit, *(f"{hits[edit, method] / total[edit]:.0%}" for method in METHODS)] for edit in sorted(total)]
    overall = [
        f"all {total.total()} copies",
        *(f"{sum(hits[edit, method] for edit in total) / total.total():.1%}" for method in METHODS),
    ]
    publish("evidence.md", "recall", [["Edit", *METHODS], *rows, overall])


if __name__ == "__main__":
    main()
