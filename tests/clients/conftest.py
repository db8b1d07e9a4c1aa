import os
from pathlib import Path

import pytest


@pytest.fixture
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def binary(root):
    return str(root / os.environ.get("IMAGE_FORENSICS", "target/debug/image-forensics"))
