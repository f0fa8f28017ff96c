"""Tells the user of the command what a wait is for."""

import logging
import sys

from tqdm import tqdm


class _AboveProgress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # A worker does not know of its parent's progress bar, so it clears the line itself.
        clear = "\r\x1b[K" if sys.stderr.isatty() else ""
        tqdm.write(f"{clear}gtrl: {record.getMessage()}", sys.stderr)


def announce_compiling() -> None:
    log = logging.getLogger("gtrl_envs.compiler")
    log.setLevel(logging.INFO)
    log.handlers = [_AboveProgress()]
