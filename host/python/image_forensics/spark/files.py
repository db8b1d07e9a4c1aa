"""From each file of a DataFrame to rows."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

import image_forensics as forensics
from image_forensics import Data

# Fingerprints of so many pictures take about 5 MB.
ROWS_AT_ONCE = 256
# A task of so many photos takes about a minute, which is what a lost executor costs.
FILES_PER_TASK = 1000
# What `duplicates` leaves out too: where a NAS, a desktop, a Mac's archiver and git keep their own copies.
HOUSEKEEPING = {"@eaDir", ".thumbnails", "__MACOSX", ".git"}


def map_rows(frame: DataFrame, columns: str, work: Callable[[Data], Iterable[Data]]) -> DataFrame:
    """The rows that `work` makes of each row. A column that they lack is null."""
    schema = StructType.fromDDL(columns)
    assert isinstance(schema, StructType)
    arrow_schema = to_arrow_schema(schema)

    def batches(given: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rows = (made for batch in given for row in batch.to_pylist() for made in work(row))
        while some := list(islice(rows, ROWS_AT_ONCE)):
            yield pa.RecordBatch.from_pylist(some, arrow_schema)

    return frame.mapInArrow(batches, schema)


def map_files(files: DataFrame, columns: str, work: Callable[[bytes | str], Iterable[Data]]) -> DataFrame:
    """The rows that `work` makes of each file, between its `path` and its `warnings` and `error`."""

    def rows(file: Data) -> list[Data]:
        source = file["path"] if file.get("content") is None else file["content"]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", forensics.ImageWarning)
            try:
                made = [{"error": "The row has no path."}] if source is None else list(work(source))
            except forensics.Error as error:
                # A bad setting or a broken machine says nothing of the file, and Spark may try elsewhere.
                if error.code == "INTERNAL_ERROR":
                    raise
                made = [{"error": str(error)}]
        return [row | {"path": file["path"], "warnings": [str(warning.message) for warning in caught]} for row in made]

    given = files.select(*(name for name in ("path", "content") if name in files.columns))
    return map_rows(given, f"path string, {columns}, warnings array<string>, error string", rows)


def list_files(spark: SparkSession, folder: forensics.Path) -> DataFrame:
    """The files of a folder tree that every executor can read under the same path. No link is followed.

    Unlike `binaryFile`, it keeps names that start with an underscore, as many cameras' do.
    """

    def refuse(error: OSError) -> None:
        raise error

    paths: list[str] = []
    for base, folders, names in os.walk(os.path.abspath(folder), onerror=refuse):
        folders[:] = [name for name in folders if name not in HOUSEKEEPING]
        inside = (os.path.join(base, name) for name in names if not name.startswith("._"))
        # Spark's text is Unicode. Another name becomes a row with an error, as nothing is at that path.
        paths += (os.fsencode(path).decode(errors="replace") for path in inside if not os.path.islink(path))
    tasks = max(4 * spark.sparkContext.defaultParallelism, len(paths) // FILES_PER_TASK)
    return spark.createDataFrame(pa.table({"path": pa.array(paths, pa.string())})).repartition(tasks)


def hashes(files: DataFrame, algorithms: Sequence[str] = ()) -> DataFrame:
    """A row for each file: `path`, `sha256`, `phash`, a column for each further algorithm, `warnings` and `error`."""
    names = list(dict.fromkeys(["sha256", "phash", *([algorithms] if isinstance(algorithms, str) else algorithms)]))
    check_arguments(lambda source: forensics.hashes(source, names))
    columns = [f"{name} string" for name in names] + ["pdq_quality int"] * ("pdq" in names)
    return map_files(files, ", ".join(columns), lambda source: [forensics.hashes(source, names)])


def findings(files: DataFrame, depth: forensics.Depth = "full") -> DataFrame:
    """A row for each file: `path`, `summary`, each check's entry of `findings`, `warnings` and `error`."""
    check_arguments(lambda source: forensics.inspect(source, depth))
    finding = "check string, result string, weight string, summary string, other_explanations array<string>"
    regions = "regions array<struct<x int, y int, width int, height int>>"
    columns = f"summary string, findings array<struct<{finding}, {regions}>>"
    return map_files(files, columns, lambda source: [forensics.inspect(source, depth)])


def check_arguments(call: Callable[[bytes], object]) -> None:
    """Raises on the driver what would otherwise be the error of every row."""
    one_pixel = b"P5 1 1 255 \0"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", forensics.ImageWarning)
        call(one_pixel)
