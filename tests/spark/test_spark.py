"""The Spark functions on a cluster of two executors, on loopback. `cargo make test-spark` runs it.

ARCHIVE may name a folder to group in place of the fixtures.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import image_forensics as forensics
from cluster import executors, session, wait_for
from image_forensics import spark as jobs

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"


@pytest.fixture(scope="module")
def spark():
    with session() as running:
        yield running


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for name in ("photo.jpg", "repost.jpg", "edited.jpg", "other.jpg", "parts/report.pdf", "parts/estimate.docx"):
        shutil.copy(FIXTURES / name, folder)
    shutil.copy(FIXTURES / "other.jpg", folder / "_DSC0001.JPG")
    (folder / "broken.jpg").write_bytes((FIXTURES / "photo.jpg").read_bytes()[:30])
    (folder / "empty.png").touch()
    return folder


def test_a_bad_file_is_a_row_with_an_error(spark, archive):
    by_path, by_content = jobs.list_files(spark, archive), spark.read.format("binaryFile").load(str(archive))
    for files in (by_path, by_content):
        rows = {Path(row.path).name: row for row in jobs.hashes(files, ["pdq"]).collect()}
        expected = forensics.hashes(archive / "photo.jpg", ["pdq"])
        assert {name: rows["photo.jpg"][name] for name in expected} == expected
        assert rows["broken.jpg"].error and not rows["broken.jpg"].phash and not rows["photo.jpg"].error
    rows = {Path(row.path).name: row for row in jobs.findings(by_path, "full").collect()}
    assert len(rows) == 9 and rows["empty.png"].error
    assert rows["edited.jpg"].summary == forensics.inspect(archive / "edited.jpg", "full")["summary"]
    assert len(next(own for own in rows["edited.jpg"].findings if own.check == "copy_move").regions) == 2
    with pytest.raises(forensics.InvalidInput):
        jobs.hashes(by_path, ["nope"])


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_job_gives_the_groups_of_the_command(spark, archive, tmp_path, is_killed):
    folder, output, killed = Path(os.environ.get("ARCHIVE", archive)).resolve(), tmp_path / "output", []

    def kill():
        wait_for(
            lambda: (output / "work/candidates").exists() and spark.sparkContext.statusTracker().getActiveStageIds()
        )
        killed.append(executors(spark)[0])
        os.kill(killed[0], signal.SIGKILL)

    if is_killed:
        threading.Thread(target=kill, daemon=True).start()
    groups = {}
    for row in jobs.find_duplicates(jobs.list_files(spark, folder), output).collect():
        groups.setdefault((row.best, row.best_part), set()).add((row.path, row.part))
    command = [sys.executable, "-m", "image_forensics", "duplicates", "--json", folder]
    expected = json.loads(subprocess.check_output(command))["data"]
    places = [{(file["path"], file.get("part")) for file in group["files"]} for group in expected["groups"]]
    assert places and set(map(frozenset, groups.values())) == set(map(frozenset, places))
    skipped = spark.read.parquet(str(output / "skipped")).collect()
    assert {(row.path, row.error) for row in skipped} == {(own["path"], own["reason"]) for own in expected["skipped"]}
    assert len(killed) == is_killed
