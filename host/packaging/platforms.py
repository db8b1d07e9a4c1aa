"""The platforms that we ship for, and how each one's binary and wheel are built."""

import os
import platform
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUT = ROOT / "target/packages"
CARGO = tomllib.loads((ROOT / "Cargo.toml").read_text())
VERSION: str = CARGO["workspace"]["package"]["version"]
DESCRIPTION: str = CARGO["package"]["description"]
# That of CentOS 7, which is what a manylinux2014 wheel may ask for.
GLIBC = "2.17"


@dataclass(frozen=True)
class Platform:
    """`system` and `cpu` are as Node names them."""

    system: str
    cpu: str
    triple: str

    @property
    def name(self) -> str:
        return f"{self.system}-{self.cpu}"

    @property
    def binary(self) -> Path:
        program = "image-forensics.exe" if self.system == "win32" else "image-forensics"
        return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / self.triple / "release" / program

    def build(self, notices: Path) -> None:
        """Leaves the binary in its place, and the wheel in OUT. Zig links for all but macOS, which builds its own."""
        tools = Path(sys.executable).parent
        cargo = "cargo" if self.system == "darwin" else str(ROOT / "host/packaging/zig-cargo")
        variables = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}", "GLIBC": GLIBC, "CARGO": cargo}
        subprocess.run(["rustup", "target", "add", self.triple], cwd=ROOT, check=True)
        # With the binding selected too, the binary has its features, and the two share every dependency.
        selection = ["--package=image-forensics", "--package=image-forensics-python", "--bin=image-forensics"]
        common = ["--release", "--locked", "--target", self.triple]
        subprocess.run([cargo, "build", *common, *selection], cwd=ROOT, env=variables, check=True)
        licences = [
            shutil.copy(notices, ROOT / "host/python"),
            shutil.copy(ROOT / "LICENSE", ROOT / "host/python/LICENSE.txt"),
        ]
        compatibility = ["--compatibility", "manylinux2014"] * (self.system == "linux")
        try:
            wheel = [str(tools / "maturin"), "build", *common, *compatibility, "--out", str(OUT)]
            subprocess.run(wheel, cwd=ROOT / "host/python", env=variables, check=True)
        finally:
            for licence in licences:
                os.remove(licence)


ALL = [
    Platform("linux", "x64", "x86_64-unknown-linux-gnu"),
    Platform("linux", "arm64", "aarch64-unknown-linux-gnu"),
    Platform("win32", "x64", "x86_64-pc-windows-gnu"),
    Platform("darwin", "arm64", "aarch64-apple-darwin"),
    Platform("darwin", "x64", "x86_64-apple-darwin"),
]
BY_NAME = {target.name: target for target in ALL}


def this_machine() -> Platform:
    return BY_NAME[f"{sys.platform}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"]
