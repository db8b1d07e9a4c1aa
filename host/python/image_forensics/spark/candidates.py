"""Proposes the pairs of images that are worth verifying. It is the index's vote, as joins."""

import math

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

# These five are the index's, and host/src/engine/index/candidates.rs gives their reasons.
KEY_BITS = 61
LEAST_BUCKET_BITS = 20
CLOSE = 10
PICTURE_WEIGHT = 4.0
ENOUGH = 0.9

KEYS_PER_IMAGE = 260
# The join compares every probe with all of its bucket, so buckets grow finer with the archive to stay this small.
USUAL_BUCKET = 16
# Of a crowded one, such as a logo's or a meme's. Copies still meet each other through those that are kept.
MAX_BUCKET = 128
# An image's best few candidates are always verified, and further ones only with more votes than chance gives.
ALWAYS_TRIED, MAX_TRIED, MANY_VOTES = 4, 24, 3.0


def bucket_bits_for(images: int) -> int:
    """One bit is the same in all keys of features, and so does not count."""
    return max(LEAST_BUCKET_BITS, 1 + math.ceil(math.log2(max(1, images) * KEYS_PER_IMAGE / USUAL_BUCKET)))


def low_bits(key: Column, bits: int) -> Column:
    return key.bitwiseAND(F.lit((1 << bits) - 1))


def hits(images: DataFrame, bucket_bits: int) -> DataFrame:
    """Each `seeker` and `voter` with every `other` image that has a close key, and the least `distance`."""
    posted = images.select(F.col("image").alias("other"), F.explode("keys").alias("key"))
    posted = posted.withColumn("bucket", low_bits(F.col("key"), bucket_bits))
    by_lot = Window.partitionBy("bucket").orderBy(F.xxhash64("other", "key"))
    posted = posted.withColumn("lot", F.row_number().over(by_lot)).where(F.col("lot") <= MAX_BUCKET)
    probes = images.select(F.col("image").alias("seeker"), F.inline(F.arrays_zip("probes", "voters")))
    probes = probes.withColumn("bucket", low_bits(F.col("probes"), bucket_bits))
    distance = F.bit_count(low_bits(F.col("key").bitwiseXOR(F.col("probes")), KEY_BITS))
    close = probes.join(posted, "bucket").where((F.col("seeker") != F.col("other")) & (distance <= CLOSE))
    return close.groupBy("seeker", F.col("voters").alias("voter"), "other").agg(F.min(distance).alias("distance"))


def candidate_pairs(images: DataFrame, bucket_bits: int) -> DataFrame:
    """`a` and `b`, each pair once. `images` are distinct, with `image`, `keys`, `probes` and `voters`."""
    shared = hits(images, bucket_bits).withColumn("sharing", F.count("*").over(Window.partitionBy("seeker", "voter")))
    weight, sharing = F.when(F.col("voter") == 0, PICTURE_WEIGHT).otherwise(1.0), F.col("sharing")
    near = weight * (1 + F.least(CLOSE - F.col("distance"), F.lit(4)) / 2)
    votes = shared.groupBy("seeker", "other").agg(
        F.sum(weight / F.sqrt(sharing)).alias("plain"),
        F.sum(near / F.sqrt(sharing)).alias("lenient"),
        F.sum(near / (sharing * sharing)).alias("strict"),
    )
    ranks = (
        F.row_number().over(Window.partitionBy("seeker").orderBy(F.desc(by), "other")) for by in ("lenient", "strict")
    )
    ranked = votes.where(F.col("plain") >= ENOUGH).withColumn("rank", F.least(*ranks))
    chosen = ranked.where(F.col("rank") <= F.when(F.col("plain") >= MANY_VOTES, MAX_TRIED).otherwise(ALWAYS_TRIED))
    return chosen.select(F.least("seeker", "other").alias("a"), F.greatest("seeker", "other").alias("b")).distinct()
