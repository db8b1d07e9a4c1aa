"""The .mcpb bundle, which Claude Desktop opens."""

import json
import shutil
import subprocess
from pathlib import Path

from platforms import DESCRIPTION, ROOT, VERSION, Platform

MCPB = ROOT / "node_modules/.bin/mcpb"
USER_CONFIG = {
    "folders": {
        "type": "directory",
        "title": "Folders with images",
        "description": "The only local folders that the tools may read.",
        "multiple": True,
        "required": True,
    },
    "trust_lists": {
        "type": "boolean",
        "title": "Download the C2PA trust lists",
        "description": "Fetches them from GitHub and contentcredentials.org weekly. Without them no signer is trusted.",
        "default": False,
    },
}


def command(target: Platform) -> list[str]:
    start = ["${__dirname}/" + target.binary.name, "serve", "${user_config.folders}"]
    # Some clients unpack a bundle without its executable bits. The paths reach the shell only as arguments.
    return (
        start
        if target.system == "win32"
        else ["/bin/sh", "-c", '[ -x "$0" ] || chmod u+x "$0"; exec "$0" "$@"', *start]
    )


def bundle(target: Platform, licences: list[Path], stage: Path, path: Path) -> None:
    program, *arguments = command(target)
    variables = {"IMAGE_FORENSICS_TRUST_AUTO_UPDATE": "${user_config.trust_lists}"}
    manifest = {
        "manifest_version": "0.3",
        "name": "image-forensics",
        "version": VERSION,
        "description": DESCRIPTION,
        "author": {"name": "The image-forensics authors"},
        "license": "MIT",
        "server": {
            "type": "binary",
            "entry_point": target.binary.name,
            "mcp_config": {"command": program, "args": arguments, "env": variables},
        },
        "user_config": USER_CONFIG,
        "compatibility": {"platforms": [target.system]},
    }
    (stage / "manifest.json").write_text(json.dumps(manifest, indent=2))
    for file in (target.binary, *licences):
        shutil.copy(file, stage)
    subprocess.run([MCPB, "validate", stage / "manifest.json"], check=True)
    subprocess.run([MCPB, "pack", stage, path], check=True, stdout=subprocess.DEVNULL)
