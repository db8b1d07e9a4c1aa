"""smoke.py COMMAND...: runs the main tools and an MCP session through a command that starts image-forensics.

The command may start with an emulator. With `wine`, paths are spelt for Windows. It needs only Python's own library.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
COMMAND = sys.argv[1:]
IS_WINE = Path(COMMAND[0]).name.startswith("wine")
IS_WINDOWS = IS_WINE or os.name == "nt"


def native(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\") if IS_WINE else str(path)


def run(*arguments: str | Path) -> Any:
    spelt = [native(argument) if isinstance(argument, Path) else argument for argument in arguments]
    done = subprocess.run([*COMMAND, "--json", *spelt], capture_output=True, timeout=1800)
    result = json.loads(done.stdout or "{}")
    assert result.get("ok") and not any("index" in warning for warning in result["meta"]["warnings"]), (arguments, done)
    return result["data"]


def single_files(photos: Path) -> None:
    assert run("hashes", photos / "photo.jpg")["phash"] == EXPECTED["photo.jpg"]["hashes"]["phash"]
    assert run("exif", photos / "Straße 名.jpg")["camera_make"]
    findings = run("inspect", FIXTURES / "edited.jpg", "--depth", "full", "--html", photos.parent / "report.html")[
        "findings"
    ]
    assert any(finding["check"] == "copy_move" and finding["result"] == "found" for finding in findings)
    assert run("compare", photos / "photo.jpg", photos / "repost.jpg")["match"]["verdict"] == "partial"
    assert (
        run("hashes", FIXTURES / "formats/tiled.heic")["phash"] and run("hashes", FIXTURES / "formats/rgb.jxl")["phash"]
    )
    assert run("credentials", FIXTURES / "signed.jpg")["state"] == "valid"
    assert run("parts", FIXTURES / "parts/report.pdf")["parts"]
    # The second replaces the first.
    for _ in range(2):
        assert run("diff", FIXTURES / "page-before.png", FIXTURES / "page-after.png", "-o", photos.parent / "d.png")[
            "different"
        ]


def folders(photos: Path) -> None:
    with ThreadPoolExecutor() as pool:
        assert [result["group_count"] for result in pool.map(lambda _: run("duplicates", photos), range(2))] == [1, 1]
    assert run("duplicates", photos, photos / "repost.jpg", "--no-rescan")["match_count"] == 3
    assert run("duplicates", photos, "--exclude", "inner/*.jpg")["scanned"] == 3
    (photos / "inner/copy.jpg").unlink()
    assert run("review", photos)["scanned"] == 3 and run("cache", "show")["indexed_pictures"] == 3
    assert run("cache", "clear")["indexed_pictures"] == 0


def spellings(photo: Path) -> list[str]:
    path = native(photo)
    if IS_WINDOWS:
        return [
            path,
            path.upper(),
            path.lower(),
            path.replace("\\", "/"),
            "\\\\?\\" + path,
            "file:///" + path.replace("\\", "/"),
        ]
    return [path, photo.as_uri()]


def session(photos: Path) -> None:
    with subprocess.Popen([*COMMAND, "serve", native(photos)], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def ask(method: str, params: object) -> Any:
            assert server.stdin and server.stdout
            server.stdin.write(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\r\n"
            )
            server.stdin.flush()
            line = server.stdout.readline()
            assert not line.endswith(b"\r\n")
            return json.loads(line)["result"]

        def call(tool: str, **arguments: str) -> Any:
            return json.loads(ask("tools/call", {"name": tool, "arguments": arguments})["content"][0]["text"])

        ask(
            "initialize",
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "smoke", "version": "1"}},
        )
        assert len(ask("tools/list", {})["tools"]) >= 13
        for path in spellings(photos / "photo.jpg"):
            assert call("inspect_image", url=path)["ok"], path
        for outside in (FIXTURES / "photo.jpg", photos / "../report.html", photos.with_name("My Photos 2") / "a.jpg"):
            assert "outside the folders" in call("image_facts", url=native(outside))["error"]["message"], outside
        best = call("find_duplicates", directory=native(photos))["data"]["groups"][0]["best"]
        assert best.startswith(native(photos)) and call("image_facts", url=best)["ok"], best
        pair = {"url_a": best, "url_b": best}
        assert (
            call("diff_images", **pair, output_path=native(photos / "new/d.png"))["ok"]
            and (photos / "new/d.png").exists()
        )
    assert server.returncode == 0


def main(scratch: Path) -> None:
    photos = scratch / "My Photos"
    (photos / "inner").mkdir(parents=True)
    copies = {
        "photo.jpg": "photo.jpg",
        "repost.jpg": "repost.jpg",
        "Straße 名.jpg": "edited.jpg",
        "inner/copy.jpg": "photo.jpg",
    }
    for name, fixture in copies.items():
        shutil.copy(FIXTURES / fixture, photos / name)
    for name in ("CACHE", "OUTPUT", "TRUST"):
        os.environ[f"IMAGE_FORENSICS_{name}_DIR"] = native(scratch / name.lower())
    # An emulator is many times slower.
    os.environ["REQUEST_TIMEOUT"] = "900"
    assert all(item["ok"] for section in ("folders", "self_test") for item in run("doctor")[section])
    single_files(photos)
    folders(photos)
    session(photos)
    print(f"Passed: {' '.join(COMMAND)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
