"""package.py [PLATFORM...]: makes the packages in target/packages, for this machine's platform and any further ones.

Each platform gets a wheel, an npm package, an archive and a .mcpb bundle. All share the crate, the npm launcher,
the npm library, server.json and SHA256SUMS.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from bundle import bundle
from notices import notices
from platforms import ALL, BY_NAME, DESCRIPTION, OUT, ROOT, VERSION, Platform, this_machine

NOTICES = OUT / "THIRD-PARTY-NOTICES.txt"
LICENCES = [ROOT / "LICENSE", NOTICES]
OWN_BINARY = this_machine().binary
COMPONENTS = ROOT / "target/package-components"
MAX_CRATE_BYTES = 10 << 20


def export_components(folder: Path) -> None:
    subprocess.run([OWN_BINARY, "component", "export", folder], check=True, stdout=subprocess.DEVNULL)


def crate() -> None:
    """It carries the built components in place of their sources, so installing needs no wasm target."""
    components = ROOT / "host/components"
    export_components(components)
    try:
        shutil.rmtree(components / "wit")
        with tarfile.open(components / "components.tar.xz", "w:xz", preset=9) as packed:
            for component in sorted(components.glob("*.wasm")):
                packed.add(component, component.name)
                component.unlink()

        shutil.copy(NOTICES, components)
        options = ["--no-verify", "--allow-dirty", "--target-dir", "target"]
        subprocess.run(["cargo", "package", "--package", "image-forensics", *options], cwd=ROOT, check=True)
    finally:
        shutil.rmtree(components)
    packed_crate = Path(shutil.copy(ROOT / f"target/package/image-forensics-{VERSION}.crate", OUT))
    if packed_crate.stat().st_size > MAX_CRATE_BYTES:
        sys.exit(f"The crate has {packed_crate.stat().st_size} bytes, which is over the registry's limit.")


def archive(target: Platform, folder: Path) -> None:
    shutil.copytree(ROOT / "docs", folder / "docs")
    (folder / "completions").mkdir()
    for shell in ("bash", "zsh", "fish", "powershell"):
        script = subprocess.check_output([OWN_BINARY, "completions", shell])
        (folder / f"completions/image-forensics.{shell}").write_bytes(script)
    for file in (target.binary, *LICENCES, ROOT / "README.md", ROOT / ".env.example"):
        shutil.copy(file, folder)
    kind = "zip" if target.system == "win32" else "gztar"
    shutil.make_archive(str(OUT / folder.name), kind, folder.parent, folder.name)


def npm_pack(folder: Path, files: list[Path], manifest: dict[str, Any] | None = None) -> None:
    for file in (*files, *LICENCES):
        shutil.copy(file, folder)
    if manifest:
        common = {"version": VERSION, "description": DESCRIPTION, "license": "MIT"}
        (folder / "package.json").write_text(json.dumps(manifest | common, indent=2))
    subprocess.run(["npm", "pack", "--silent", "--pack-destination", OUT], cwd=folder, check=True)


def registry_entry() -> Any:
    """Named after the repository of the release, as the registry lets only its owner publish that name."""
    entry = json.loads((ROOT / "host/packaging/server.json").read_text()) | {"version": VERSION}
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        entry |= {
            "name": f"io.github.{repository}",
            "repository": {"url": f"https://github.com/{repository}", "source": "github"},
        }
    entry["packages"] = [package | {"version": VERSION} for package in entry["packages"]]
    return entry


def for_one(target: Platform, stage: Path) -> None:
    name = f"image-forensics-{VERSION}-{target.name}"
    target.build(NOTICES)
    archive(target, stage / name)
    bundle(target, LICENCES, Path(tempfile.mkdtemp(dir=stage)), OUT / f"{name}.mcpb")
    manifest = {"name": f"image-forensics-{target.name}", "os": [target.system], "cpu": [target.cpu]}
    if target.system == "linux":
        manifest["libc"] = ["glibc"]  # npm would otherwise install it on Alpine too, where it cannot start
    npm_pack(Path(tempfile.mkdtemp(dir=stage)), [target.binary], manifest)


def for_all(stage: Path) -> None:
    crate()
    entry = registry_entry()
    (OUT / "server.json").write_text(json.dumps(entry, indent=2))
    launcher = {
        "name": "image-forensics",
        "mcpName": entry["name"],
        "type": "module",
        "bin": {"image-forensics": "launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"image-forensics-{target.name}": VERSION for target in ALL},
    }
    npm_pack(Path(tempfile.mkdtemp(dir=stage)), [ROOT / "host/packaging/npm/launcher.js", ROOT / "README.md"], launcher)
    subprocess.run(
        ["node", ROOT / "host/js/build.js"], env=os.environ | {"IMAGE_FORENSICS": str(OWN_BINARY)}, check=True
    )
    npm_pack(Path(shutil.copytree(ROOT / "target/js/image-forensics-wasm", stage / "library")), [])


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BY_NAME):
        sys.exit(f"Unknown: {', '.join(unknown)}. The platforms are {', '.join(BY_NAME)}.")
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir(parents=True)
    NOTICES.write_text(notices(), encoding="utf-8")
    with tempfile.TemporaryDirectory() as stage:
        for_one(this_machine(), Path(stage))
        for_all(Path(stage))
        # The further platforms embed the very same components.
        export_components(COMPONENTS)
        os.environ["BUILD_WITH_COMPONENTS"] = str(COMPONENTS)
        for name in sorted(set(names) - {this_machine().name}):
            for_one(BY_NAME[name], Path(stage))
    sums = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in sorted(OUT.iterdir())]
    (OUT / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main(sys.argv[1:])
