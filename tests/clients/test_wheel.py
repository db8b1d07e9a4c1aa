"""The Python package, as installed from its wheel in a fresh environment outside the checkout."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
BINARY = ROOT / os.environ.get("IMAGE_FORENSICS", "target/debug/image-forensics")
WHEELS = ROOT / os.environ.get("WHEELS", "target/wheels")


@pytest.fixture(scope="module")
def scripts(tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment")
    uv = [sys.executable, "-m", "uv", "--quiet", "--no-cache"]
    subprocess.run([*uv, "venv", "--python", sys.executable, environment], check=True)
    install = ["pip", "install", "--python", environment, "--no-index", "--find-links", WHEELS, "image-forensics"]
    subprocess.run([*uv, *install], check=True)
    return environment / ("Scripts" if os.name == "nt" else "bin")


@pytest.fixture
def python(scripts, tmp_path):
    def run(code):
        start = f"import json, image_forensics as forensics\nfrom pathlib import Path\nF = Path({str(FIXTURES)!r})\n"
        command = [scripts / "python", "-I", "-c", start + textwrap.dedent(code)]
        return json.loads(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True, timeout=300).stdout)

    return run


def data(program, *arguments):
    return json.loads(subprocess.run([program, "--json", *arguments], cwd=FIXTURES, capture_output=True).stdout)["data"]


@pytest.mark.parametrize(
    ("call", "command"),
    [
        ("inspect(F / 'edited.jpg', 'full')", "inspect edited.jpg --depth full"),
        ("exif((F / 'photo.jpg').read_bytes(), all_tags=True)", "exif photo.jpg --all-tags"),
        ("hashes(memoryview((F / 'photo.jpg').read_bytes()), ['pdq', 'md5'])", "hashes photo.jpg --algorithms pdq,md5"),
        ("hashes(str(F / 'parts/h264.mp4'), part='k1')", "hashes parts/h264.mp4 --part k1"),
        ("compare(F / 'photo.jpg', F / 'repost.jpg')", "compare photo.jpg repost.jpg"),
        (
            "diff(F / 'page-before.png', F / 'page-after.png', align=False)",
            "diff page-before.png page-after.png --no-align",
        ),
        ("credentials(F / 'signed.jpg')", "credentials signed.jpg"),
        ("parts(F / 'parts/report.pdf')", "parts parts/report.pdf"),
    ],
)
def test_a_file_gets_the_command_lines_answer(python, call, command):
    assert python(f"print(json.dumps(forensics.{call}))") == data(BINARY, *command.split())


def test_a_folder_gets_the_command_lines_answer(python, scripts, tmp_path):
    for claim, name in (("a", "photo.jpg"), ("b", "repost.jpg")):
        (tmp_path / claim).mkdir()
        (tmp_path / claim / name).write_bytes((FIXTURES / name).read_bytes())
    assert data(BINARY, "review", tmp_path)["flagged_count"] > 0
    found = python(f"""
        folder = {str(tmp_path)!r}
        search = forensics.find_duplicates(folder, F / "edited.jpg", rescan=False)
        review = forensics.review(folder, not_before="2025-01-01")
        print(json.dumps([forensics.find_duplicates(folder), search, review]))
    """)
    commands = [["duplicates"], ["duplicates", "edited.jpg"], ["review", "--not-before", "2025-01-01"]]
    assert found == [data(scripts / "image-forensics", name, tmp_path, *rest) for name, *rest in commands]
    assert found[0]["group_count"] == 1


def test_fingerprints_match_and_a_diff_has_a_picture(python):
    assert python("""
        a, b, c = (forensics.fingerprint(F / name) for name in ("photo.jpg", "repost.jpg", "other.jpg"))
        verdicts = [forensics.match_fingerprints(a, own)["verdict"] for own in (b["data"], c)]
        picture = forensics.diff(F / "page-before.png", F / "page-after.png", picture=True)["picture"]
        print(json.dumps([verdicts, a["size"], picture[1:4].decode()]))
    """) == [["partial", "different"], {"width": 640, "height": 480}, "PNG"]


def test_errors_are_typed_and_survive_pickling(python):
    assert python("""
        import pickle, warnings
        photo = (F / "photo.jpg").read_bytes()
        def kind(*arguments):
            try:
                forensics.hashes(*arguments)
            except forensics.Error as error:
                return type(pickle.loads(pickle.dumps(error))).__name__
        with warnings.catch_warnings(record=True) as caught:
            kinds = [kind(b"text"), kind("missing.jpg"), kind(photo, ["nope"]), kind(photo[:30]), kind(photo[:20000])]
        print(json.dumps([kinds, sorted({own.category.__name__ for own in caught})]))
    """) == [["InvalidInput", "InvalidInput", "InvalidInput", "ParseError", None], ["ImageWarning"]]


@pytest.mark.skipif(os.name == "nt", reason="it has no fork")
def test_a_forked_process_works_and_keeps_its_deadline(python):
    first, others, verdict = python("""
        import multiprocessing, os, signal, threading
        from concurrent.futures import ProcessPoolExecutor
        first = forensics.hashes(F / "photo.jpg")
        threading.Thread(target=forensics.inspect, args=(F / "edited.jpg", "full")).start()
        os.environ["REQUEST_TIMEOUT"] = "30"
        others = []
        for method in ("fork", "spawn"):
            with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
                others += pool.map(forensics.hashes, [F / "photo.jpg"] * 3)
        os.environ["REQUEST_TIMEOUT"] = "0.001"
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            late = pool.submit(forensics.hashes, b"P5 6000 6000 255 " + bytes(36_000_000)).exception()
        print(json.dumps([first, others, type(late).__name__]))
    """)
    assert (others, verdict) == ([first] * 6, "Timeout")


@pytest.mark.skipif(os.name == "nt", reason="it has no alarm")
def test_other_threads_and_signals_get_through_during_a_call(python):
    assert (
        python("""
        import os, signal, threading
        # A shell's background job starts with the signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        large = b"P5 6000 6000 255 " + os.urandom(36_000_000)
        forensics.hashes(F / "photo.jpg")
        # Only a thread that runs while the call does can end it.
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            forensics.inspect(large, "full")
        except KeyboardInterrupt as error:
            print(json.dumps(forensics.hashes(F / "photo.jpg")["sha256"][:8]))
    """)
        == "727c0f94"
    )
