"""Other hosts give the CLI's results, and a freshly signed picture verifies."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from cryptography.x509.oid import ExtendedKeyUsageOID

from signing import Party, builder, sign


def lines(*command):
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("host", ["python", "node", "rust"])
def test_an_example_equals_the_cli_on_every_fixture(binary, root, tmp_path, host):
    images = [
        root / "fixtures" / name
        for name in [*json.loads((root / "fixtures/expected.json").read_text()), "formats/rgb.jxl"]
    ]
    lines(binary, "component", "export", tmp_path, "--json")
    command = {
        "python": [sys.executable, root / "examples/python/hashes.py", tmp_path],
        "node": ["node", root / "examples/node/hashes.js"],
        "rust": [Path(binary).parent / "examples/hashes", tmp_path],
    }[host]
    expected = [
        {name: facts["data"][name] for name in ("format", "width", "height")} | hashes["data"]
        for facts, hashes in zip(*(lines(binary, tool, "--json", *images) for tool in ("facts", "hashes")), strict=True)
    ]
    broken, *results = lines(*command, root / "README.md", *images)
    assert "error" in broken
    assert results == expected


def test_a_fresh_signature_is_valid_then_trusted_then_invalid(binary, root, tmp_path):
    authority = Party("Authority")
    signer = Party("Signer", authority, ExtendedKeyUsageOID.EMAIL_PROTECTION).signer()
    signed = sign(builder(), signer, (root / "fixtures/other.jpg").read_bytes())

    def state(data):
        (tmp_path / "a.jpg").write_bytes(data)
        return lines(binary, "credentials", "--json", "--trust-dir", tmp_path, tmp_path / "a.jpg")[0]["data"]["state"]

    assert state(signed) == "valid"
    (tmp_path / "authority.pem").write_bytes(authority.pem)
    assert state(signed) == "trusted"
    assert state(signed.replace(b"JFIF\0\x01\x01", b"JFIF\0\x01\x00")) == "invalid"
