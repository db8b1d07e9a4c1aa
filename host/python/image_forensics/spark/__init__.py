"""Hashes, findings and groups of copies for a DataFrame of files. Needs `image-forensics[spark]` on every executor.

A DataFrame of files has the column `path`. If it has `content` too, as Spark's `binaryFile` gives, those bytes are
used, and else each executor opens the path itself. A bad file is a row with an `error`.
"""

from .copies import find_duplicates
from .files import findings, hashes, list_files

__all__ = ["find_duplicates", "findings", "hashes", "list_files"]
