"""The job that finds an archive's groups of copies, for `spark-submit` or `python -m image_forensics.spark`."""

import argparse

from pyspark.sql import SparkSession

from image_forensics.spark import find_duplicates, list_files


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes the groups of copies in an archive as Parquet.")
    parser.add_argument("archive", help="a folder that every executor can read, or a URL such as s3a://bucket/photos")
    parser.add_argument("output", help="a new folder")
    given = parser.parse_args()
    spark = SparkSession.builder.appName("image-forensics").getOrCreate()
    if "://" in given.archive:
        files = spark.read.format("binaryFile").option("recursiveFileLookup", "true").load(given.archive)
    else:
        files = list_files(spark, given.archive)
    groups = find_duplicates(files, given.output).select("best", "best_part").distinct()
    print(f"Groups: {groups.count()}, in {given.output}/groups")


if __name__ == "__main__":
    main()
