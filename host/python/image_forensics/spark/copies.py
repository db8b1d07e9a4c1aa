"""Finds the groups of copies in an archive: fingerprint, join on keys, verify, connect, settle."""

import itertools
import json
from collections.abc import Callable

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

import image_forensics as forensics
from image_forensics import Data, _native
from image_forensics.errors import typed

from .candidates import bucket_bits_for, candidate_pairs
from .files import check_arguments, map_files, map_rows

PICTURES = (
    "part string, sha256 string, particulars binary, fingerprint binary, "
    "keys array<bigint>, probes array<bigint>, voters array<int>"
)
GROUPS = pa.schema(
    [(name, pa.string()) for name in ("best", "best_part", "path", "part", "verdict", "match")]
    + [("file_count", pa.int64()), ("best_because", pa.list_(pa.string()))]
)
# One task settles a family, with all its fingerprints in memory: about 200 MB and five minutes at this size.
MAX_FAMILY = 20_000

# Writes a frame under a name, and reads it back. Unlike a cache, that outlasts any executor.
Stage = Callable[[str, DataFrame], DataFrame]


def keyed_pictures(source: bytes | str) -> list[Data]:
    with typed():
        return _native.keyed_pictures(source)


def if_copies(pair: Data) -> list[Data]:
    try:
        match = forensics.match_fingerprints(pair["print_a"], pair["print_b"])
    except (forensics.ParseError, forensics.Timeout):
        return []
    # Fingerprints cannot tell a montage from a second exposure. Settling looks at the files, and can.
    is_unrelated = match["verdict"] in ("different", "inconclusive") and not match["same_scene"]
    return [] if is_unrelated else [{"a": pair["a"], "b": pair["b"]}]


def verified(pairs: DataFrame, images: DataFrame) -> DataFrame:
    for side in "ab":
        pairs = pairs.join(images.select(F.col("image").alias(side), F.col("fingerprint").alias(f"print_{side}")), side)
    return map_rows(pairs, "a bigint, b bigint", if_copies)


def families(links: DataFrame, stage: Stage) -> DataFrame:
    """Each linked `image` with its `family`, the lowest image that links lead to.

    In a round each takes the lowest label among its neighbours' and its label's own, which soon shortens chains.
    """
    both_ways = links.toDF("image", "next").union(links.select("b", "a"))
    labels = both_ways.groupBy("image").agg(F.least("image", F.min("next")).alias("family"))
    for number in itertools.count():
        offers = both_ways.union(labels).join(labels.toDF("next", "offer"), "next")
        lowest = offers.groupBy("image").agg(F.min("offer").alias("offer"))
        state = stage(f"families-{number}", labels.join(lowest, "image"))
        labels = state.select("image", F.least("family", "offer").alias("family"))
        if state.where(F.col("offer") < F.col("family")).isEmpty():
            break
    return labels


def settle(family: pa.Table) -> pa.Table:
    """The engine's own grouping, which tells collages and forms on one template apart and picks the best copy."""
    pictures = zip(*(family[name].to_pylist() for name in ("path", "particulars", "fingerprint")), strict=True)
    with typed():
        groups = json.loads(_native.group_records(list(pictures)))
    rows = [
        group | file | {"verdict": file["match"]["verdict"], "match": json.dumps(file["match"])}
        for group in groups
        for file in group["files"]
    ]
    return pa.Table.from_pylist(rows, GROUPS)


def grouped(pictures: DataFrame, labels: DataFrame) -> DataFrame:
    members = pictures.join(labels, "image", "left").withColumn("family", F.coalesce("family", "image"))
    first = F.min(F.struct("path", "part")).alias("first")
    sizes = members.groupBy("family").agg(F.count("*").alias("file_count"), first).where(F.col("file_count") > 1)
    members = members.join(sizes, "family")
    small = members.where(F.col("file_count") <= MAX_FAMILY).select("family", "path", "particulars", "fingerprint")
    reason = F.array(F.lit(f"Over {MAX_FAMILY:,} pictures are linked, so none was chosen: this is the first by name."))
    large = members.where(F.col("file_count") > MAX_FAMILY).select(
        F.col("first.path").alias("best"),
        F.col("first.part").alias("best_part"),
        *("path", "part", "file_count"),
        reason.alias("best_because"),
    )
    settled = small.groupBy("family").applyInArrow(settle, from_arrow_schema(GROUPS))
    return settled.unionByName(large, allowMissingColumns=True)


def find_duplicates(files: DataFrame, output: forensics.Path, bucket_bits: int | None = None) -> DataFrame:
    """Writes Parquet to `groups` and `skipped` in the new folder `output`, and returns the groups.

    A group's rows share `best` and `best_part`. `work` holds the stages, and may be deleted afterwards. With fewer
    `bucket_bits` than the default, which grows with the archive, more hard copies are found and the join takes longer.
    """
    check_arguments(forensics.fingerprint)
    spark = files.sparkSession

    def write(name: str, frame: DataFrame) -> DataFrame:
        frame.write.parquet(f"{output}/{name}")
        return spark.read.schema(frame.schema).parquet(f"{output}/{name}")

    def stage(name: str, frame: DataFrame) -> DataFrame:
        return write(f"work/{name}", frame)

    read = stage("pictures", map_files(files, PICTURES, keyed_pictures))
    write("skipped", read.where(F.col("error").isNotNull()).select("path", "part", "error"))
    # Two of a billion images share these 60 bits about every second time. Settling tells them apart again.
    image = F.conv(F.substring("sha256", 1, 15), 16, 10).cast("bigint")
    pictures = read.where(F.col("error").isNull()).withColumn("image", image)
    keyed = pictures.select("image", "keys", "probes", "voters").dropDuplicates(["image"])
    pairs = stage("candidates", candidate_pairs(keyed, bucket_bits or bucket_bits_for(pictures.count())))
    links = stage("links", verified(pairs, pictures.select("image", "fingerprint").dropDuplicates(["image"])))
    return write("groups", grouped(pictures, families(links, stage)))
