"""What an image is, where it came from, whether it is a copy and what was changed.

A source is a path or a file's bytes, which are parsed in a WebAssembly sandbox. Each function returns the `data` of the
tool that it names. Calls release the GIL. Settings come from the command line's environment variables, at the
first call.
"""

import json
import os
import warnings
from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from . import _native
from .errors import Error, ImageWarning, InvalidInput, ParseError, Timeout, typed

__version__ = _native.VERSION
__all__ = [
    "Error",
    "ImageWarning",
    "InvalidInput",
    "ParseError",
    "Timeout",
    "compare",
    "credentials",
    "diff",
    "exif",
    "find_duplicates",
    "fingerprint",
    "hashes",
    "inspect",
    "match_fingerprints",
    "parts",
    "review",
]

Path = str | os.PathLike[str]
Source = Path | bytes | bytearray | memoryview
Data = dict[str, Any]
Depth = Literal["quick", "full"]


class Region(TypedDict):
    """In pixels of the upright image, from its top left."""

    x: int
    y: int
    width: int
    height: int


class Vicinity(TypedDict):
    latitude: float
    longitude: float
    radius_km: float


def _names(given: str | Sequence[str]) -> list[str]:
    """One name is not taken for a list of letters."""
    return [given] if isinstance(given, str) else list(given)


def _call(
    operation: str,
    files: Sequence[tuple[Source, str | None]],
    folders: Sequence[Path] = (),
    bytes_as: str = "",
    **options: object,
) -> Data:
    sources = [
        bytes(file) if isinstance(file, bytes | bytearray | memoryview) else os.fsdecode(file) for file, _ in files
    ]
    with typed():
        request = json.dumps({"operation": operation, "parts": [part for _, part in files], **options}, allow_nan=False)
        text, notes, payload = _native.call(request, sources, [os.fsdecode(folder) for folder in folders])
    for note in notes:
        warnings.warn(note, ImageWarning, stacklevel=3)
    data: Data = json.loads(text)
    return data if payload is None else data | {bytes_as: payload}


def inspect(source: Source, depth: Depth = "full", *, part: str | None = None) -> Data:
    """`inspect_image`: the evidence about an image's history. "full" adds the pixel checks."""
    return _call("inspect", [(source, part)], depth=depth)


def exif(source: Source, all_tags: bool = False, *, part: str | None = None) -> Data:
    """`extract_exif`: camera, time, exposure and position."""
    return _call("exif", [(source, part)], all_tags=all_tags)


def hashes(source: Source, algorithms: str | Sequence[str] = (), *, part: str | None = None) -> Data:
    """`image_hashes`: `sha256`, ImageHash's `phash`, and any further ones, such as "pdq"."""
    return _call("hashes", [(source, part)], algorithms=_names(algorithms))


def compare(a: Source, b: Source, *, part_a: str | None = None, part_b: str | None = None) -> Data:
    """`compare_images`: whether and how `b` is a copy of `a`."""
    return _call("compare", [(a, part_a), (b, part_b)])


def diff(
    a: Source,
    b: Source,
    *,
    threshold: float = 0.1,
    include_aa: bool = False,
    ignore_regions: Sequence[Region] = (),
    align: bool = True,
    max_diff_pixels: int | None = None,
    max_percent_diff: float | None = None,
    picture: bool = False,
    part_a: str | None = None,
    part_b: str | None = None,
) -> Data:
    """`diff_images`: what changed, and where. With `picture`, the result has that key, with the bytes of a PNG."""
    return _call(
        "diff",
        [(a, part_a), (b, part_b)],
        bytes_as="picture",
        threshold=threshold,
        include_aa=include_aa,
        ignore_regions=list(ignore_regions),
        align=align,
        max_diff_pixels=max_diff_pixels,
        max_percent_diff=max_percent_diff,
        picture=picture,
    )


def credentials(source: Source, *, part: str | None = None) -> Data:
    """`verify_content_credentials`. A path's `.c2pa` sidecar is read too."""
    return _call("credentials", [(source, part)])


def parts(source: Source, *, part: str | None = None) -> Data:
    """`list_parts`: the pictures inside a document, archive, e-mail, video or animation."""
    return _call("parts", [(source, part)])


def fingerprint(source: Source, *, part: str | None = None) -> Data:
    """`data`, the bytes to store and match, with the image's `size`, and `feature_keys` and `picture_keys` to index."""
    return _call("fingerprint", [(source, part)], bytes_as="data")


def match_fingerprints(a: Data | bytes, b: Data | bytes) -> Data:
    """The `match` of `compare`, from two results of `fingerprint` or their `data`."""
    with typed():
        match: Data = json.loads(
            _native.match_fingerprints(*(item["data"] if isinstance(item, dict) else item for item in (a, b)))
        )
    return match


def find_duplicates(
    directory: Path,
    source: Source | None = None,
    *,
    part: str | None = None,
    region: Region | None = None,
    exclude: str | Sequence[str] = (),
    rescan: bool = True,
) -> Data:
    """`find_duplicates`: the groups of copies in a folder tree, or the copies of `source`."""
    if source is None and (part or region):
        raise InvalidInput("A part or a region is within the image that is searched for, so it needs one.")
    files = [] if source is None else [(source, part)]
    return _call("find_duplicates", files, [directory], region=region, exclude=_names(exclude), rescan=rescan)


def review(
    directory: Path,
    *,
    archive: Path | None = None,
    depth: Depth = "full",
    incidents_path: Path | None = None,
    not_before: str | None = None,
    not_after: str | None = None,
    near: Vicinity | None = None,
    exclude: str | Sequence[str] = (),
) -> Data:
    """`review_folder`: findings, re-use, dates and places in a folder of claims."""
    folders = [directory] if archive is None else [directory, archive]
    return _call(
        "review",
        [],
        folders,
        depth=depth,
        incidents_path=None if incidents_path is None else os.fsdecode(incidents_path),
        not_before=not_before,
        not_after=not_after,
        near=near,
        exclude=_names(exclude),
    )
