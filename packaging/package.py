"""Makes the crate, the binary archive and the .mcpb bundle in target/packages, from the release binary."""

import json
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

from notices import notices

ROOT = Path(__file__).resolve().parent.parent
OUT = ROOT / "target/packages"
BINARY = ROOT / "target/release" / ("image-forensics.exe" if sys.platform == "win32" else "image-forensics")
NOTICES = OUT / "THIRD-PARTY-NOTICES.txt"
MCPB = ROOT / "node_modules/.bin/mcpb"
CARGO = tomllib.loads((ROOT / "Cargo.toml").read_text())
VERSION = CARGO["workspace"]["package"]["version"]
NAME = f"image-forensics-{VERSION}-{sys.platform}-{platform.machine().lower()}"


def crate() -> None:
    """It carries the built components in place of their sources, so installing needs no wasm target."""
    components = ROOT / "host/components"
    subprocess.run([BINARY, "component", "export", components], check=True, stdout=subprocess.DEVNULL)
    try:
        shutil.rmtree(components / "wit")
        shutil.copy(NOTICES, components)
        subprocess.run(
            ["cargo", "package", "--package", "image-forensics", "--no-verify", "--allow-dirty"], cwd=ROOT, check=True
        )
    finally:
        shutil.rmtree(components)
    shutil.copy(ROOT / f"target/package/image-forensics-{VERSION}.crate", OUT)


def archive(stage: Path) -> None:
    (stage / "completions").mkdir()
    for shell in ("bash", "zsh", "fish", "powershell"):
        (stage / f"completions/image-forensics.{shell}").write_bytes(
            subprocess.check_output([BINARY, "completions", shell])
        )
    with tarfile.open(OUT / f"{NAME}.tar.gz", "w:gz") as tar:
        for path in [
            BINARY,
            NOTICES,
            stage / "completions",
            *(ROOT / name for name in ("README.md", "LICENSE", ".env.example", "docs")),
        ]:
            tar.add(path, f"{NAME}/{path.name}")


def bundle(stage: Path) -> None:
    folders = {
        "type": "directory",
        "title": "Folders with images",
        "description": "The only local folders that the tools may read.",
        "multiple": True,
        "required": True,
    }
    trust_lists = {
        "type": "boolean",
        "title": "Download the C2PA trust lists",
        "description": "Fetches them from GitHub and contentcredentials.org weekly. Without them no signer is trusted.",
        "default": False,
    }
    manifest = {
        "manifest_version": "0.3",
        "name": "image-forensics",
        "version": VERSION,
        "description": CARGO["package"]["description"],
        "author": {"name": "The image-forensics authors"},
        "license": "MIT",
        "server": {
            "type": "binary",
            "entry_point": BINARY.name,
            "mcp_config": {
                "command": "${__dirname}/" + BINARY.name,
                "args": ["serve", "${user_config.folders}"],
                "env": {"IMAGE_FORENSICS_TRUST_AUTO_UPDATE": "${user_config.trust_lists}"},
            },
        },
        "user_config": {"folders": folders, "trust_lists": trust_lists},
        "compatibility": {"platforms": [sys.platform]},
    }
    (stage / "manifest.json").write_text(json.dumps(manifest, indent=2))
    for path in (BINARY, NOTICES, ROOT / "LICENSE"):
        shutil.copy(path, stage)
    subprocess.run([MCPB, "validate", stage / "manifest.json"], check=True)
    subprocess.run([MCPB, "pack", stage, OUT / f"{NAME}.mcpb"], check=True)


if __name__ == "__main__":
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    NOTICES.write_text(notices(), encoding="utf-8")
    crate()
    for step in (archive, bundle):
        with tempfile.TemporaryDirectory() as folder:
            step(Path(folder))
