"""The `image-forensics` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's handler would wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(["image-forensics", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
