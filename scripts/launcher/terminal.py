# SPDX-License-Identifier: GPL-2.0
"""The user's terminal, if there is one."""

import contextlib
import fcntl
import os
import termios
import tty
from collections.abc import Iterator


def in_background() -> bool:
    """Would reading standard input stop us?"""
    try:
        return os.tcgetpgrp(0) != os.getpgrp()
    except OSError:
        return False


def is_interactive() -> bool:
    return all(map(os.isatty, (0, 1, 2))) and not in_background()


def size() -> bytes:
    """A struct winsize."""
    return fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))


@contextlib.contextmanager
def raw() -> Iterator[None]:
    """Leaves echo, editing and Ctrl-C to the guest's terminal."""
    saved = termios.tcgetattr(0)
    try:
        tty.setraw(0, termios.TCSADRAIN)
        yield
    finally:
        # The terminal may have hung up.
        with contextlib.suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, saved)
