"""The entry point of zetasketch-migrate."""

import signal
import sys


def main() -> int:
    # Until the command has begun, Ctrl-C has nothing to tidy up, and needs no traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from . import cli

    status = cli.main()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    return status


if __name__ == "__main__":
    sys.exit(main())
