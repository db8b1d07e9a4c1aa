"""binding.py PHOTOS ARCHIVE [EDITS]: the installed wheel beside ImageHash, and the Spark job. Writes docs/python.md.

PHOTOS holds camera JPEGs, and ARCHIVE is a folder that scale.py has made. EDITS is as for recall.py.
"""

import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import imagehash
from PIL import Image
from pyspark.sql import SparkSession

import image_forensics as forensics
from cluster import session
from harness import publish
from image_forensics.spark import find_duplicates, list_files
from image_forensics.spark.candidates import bucket_bits_for


def hashing(photos: list[Path]) -> list[str]:
    ratios = []
    with ThreadPoolExecutor(2) as pool:
        forensics.hashes(photos[0])
        for _ in range(3):
            start = time.perf_counter()
            ours = [hashes["phash"] for hashes in pool.map(forensics.hashes, photos)]
            middle = time.perf_counter()
            assert ours == [str(imagehash.phash(Image.open(photo))) for photo in photos]
            ratios.append((time.perf_counter() - middle) / (middle - start))
    work = f"pHash of {len(photos)} camera JPEGs on two threads, against ImageHash on one"
    return [work, f"{median(ratios):.1f} times as fast ({min(ratios):.1f} to {max(ratios):.1f} in three rounds)"]


def job(archive: Path, scratch: Path) -> list[list[str]]:
    (scratch / "events").mkdir()
    with session(scratch / "events") as spark:
        start, files = time.perf_counter(), list_files(spark, archive)
        groups = find_duplicates(files, scratch / "job").select("best").distinct().count()
        seconds, count = time.perf_counter() - start, files.count()
    events = [json.loads(line) for log in (scratch / "events").rglob("events_*") for line in log.open()]
    writes = (event["Task Metrics"]["Shuffle Write Metrics"] for event in events if "Task Metrics" in event)
    shuffled = sum(write["Shuffle Bytes Written"] for write in writes)
    staged = sum(file.stat().st_size for file in (scratch / "job").rglob("*.parquet"))
    return [
        [f"The Spark job on {count:,} generated images", f"{groups:,} of {count // 10:,} groups, in {seconds:.0f} s"],
        ["For each image: time on one core", f"{2000 * seconds / count:.0f} ms"],
        [
            "For each image: shuffled, and written as Parquet",
            f"{shuffled / count / 1000:.0f} KB, {staged / count / 1000:.0f} KB",
        ],
    ]


def recall(spark: SparkSession, edits: Path, images: int, scratch: Path) -> list[str]:
    bits = bucket_bits_for(images)
    rows = find_duplicates(list_files(spark, edits), scratch / str(bits), bits).collect()
    with_original = {row.best for row in rows if "__original" in row.path}
    grouped = {row.path for row in rows if row.best in with_original and "__original" not in row.path}
    copies = sum("__" in path.name and "__original" not in path.name for path in edits.iterdir())
    return [f"Edited copies grouped with the {bits}-bit buckets of {images:,} images", f"{len(grouped)} of {copies}"]


if __name__ == "__main__":
    photos, archive, *edits = (Path(folder).resolve() for folder in sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        rows = [hashing(sorted(photos.glob("*.[jJ][pP][gG]"))), *job(archive, Path(scratch))]
        for folder in edits[:1]:
            with session() as spark:
                rows += [recall(spark, folder, images, Path(scratch)) for images in (10**4, 10**9)]
    publish("python.md", "binding", [["What", "Measured"], *rows])
