"""Starts this machine's packages from target/packages in an empty folder, with no Rust on PATH, and tests each."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from platforms import OUT, ROOT, VERSION, this_machine

OWN = this_machine()
LIBRARY_USE = """
import { readFileSync } from "node:fs";
import { Sandbox } from "image-forensics-wasm";
console.log((await new Sandbox().run("facts", [readFileSync(process.argv[1])])).width);
"""


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not on PATH.")


def wheel() -> Path:
    cpus = ("arm64", "aarch64") if OWN.cpu == "arm64" else ("x86_64", "amd64")
    system = {"linux": "manylinux", "darwin": "macosx", "win32": "win"}[OWN.system]
    return next(path for path in OUT.glob(f"*-{system}*.whl") if path.stem.endswith(cpus))


def unpacked_bundle() -> list[str]:
    """Python's zipfile drops the executable bit, as some clients do. Returns the manifest's command, up to `serve`."""
    zipfile.ZipFile(OUT / f"image-forensics-{VERSION}-{OWN.name}.mcpb").extractall("bundle")
    config = json.loads(Path("bundle/manifest.json").read_text())["server"]["mcp_config"]
    command = [config["command"], *config["args"][: config["args"].index("serve")]]
    return [part.replace("${__dirname}", os.path.abspath("bundle")) for part in command]


def commands() -> list[list[str]]:
    name = f"image-forensics-{VERSION}-{OWN.name}"
    shutil.unpack_archive(OUT / f"{name}.{'zip' if OWN.system == 'win32' else 'tar.gz'}")
    packed = [f"--package={OUT}/image-forensics-{part}{VERSION}.tgz" for part in ("", f"{OWN.name}-")]
    return [
        [program("uvx"), "--quiet", "--from", str(wheel()), "image-forensics"],
        [program("npx"), "--yes", "--offline", *packed, "image-forensics"],
        unpacked_bundle(),
        [os.path.abspath(f"{name}/{OWN.binary.name}")],
    ]


def try_library() -> None:
    library = OUT / f"image-forensics-wasm-{VERSION}.tgz"
    subprocess.run([program("npm"), "install", "--silent", "--offline", "--prefix", ".", library], check=True)
    use: list[str | Path] = [program("node"), "--input-type=module", "--eval", LIBRARY_USE, ROOT / "fixtures/photo.jpg"]
    assert subprocess.check_output(use, text=True).strip() == "640"
    print("Passed: image-forensics-wasm")


def main(scratch: str) -> None:
    folders = [os.path.dirname(sys.executable), *os.environ["PATH"].split(os.pathsep)]
    os.environ["PATH"] = os.pathsep.join(folder for folder in folders if not shutil.which("cargo", path=folder))
    os.environ.update(UV_CACHE_DIR=f"{scratch}/uv", npm_config_cache=f"{scratch}/npm")
    os.chdir(scratch)
    for command in commands():
        subprocess.run([sys.executable, ROOT / "host/packaging/smoke.py", *command], check=True)
    try_library()
    os.chdir(ROOT)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
