"""A Spark cluster of two executors on loopback, for the test and the benchmark. Linux only."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession


def wait_for(condition: Callable[[], object], seconds: float = 900) -> None:
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.1)


def executors(spark: SparkSession) -> list[int]:
    """The process ids of this session's own."""
    pattern = f"CoarseGrainedExecutorBackend.*--app-id {spark.sparkContext.applicationId}"
    return [int(pid) for pid in subprocess.run(["pgrep", "-f", pattern], capture_output=True).stdout.split()]


def session(events: Path | None = None) -> SparkSession:
    """`events` is a folder for its event log."""
    home = str(Path(pyspark.__file__).parent)
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_HOME=home, SPARK_SCALA_VERSION="2.13", PYSPARK_PYTHON=sys.executable
    )
    settings: dict[str, str | int | float | bool | None] = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.master.rest.enabled": False,
        "spark.sql.shuffle.partitions": 8,
        "spark.executor.memory": "2g",
    }
    if events:
        settings |= {
            "spark.eventLog.enabled": True,
            "spark.eventLog.dir": str(events),
            "spark.eventLog.compress": False,
        }
    spark = SparkSession.builder.master("local-cluster[2,1,2048]").config(map=settings).getOrCreate()
    wait_for(lambda: len(executors(spark)) == 2, 120)
    return spark
