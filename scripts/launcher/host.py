# SPDX-License-Identifier: GPL-2.0
"""The board's files on the host, and their set-up."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
# A relative BUILD means what it does to make.
BUILD = Path(os.path.abspath(TOP / (os.environ.get('BUILD') or 'build')))
BOARD = BUILD / 'board'
ROOT = BOARD / 'root'

# The exit status when the board fails rather than the command, as with env and timeout.
FAILURE = 125

# The guest needs its own files here, so none of these can be covered by the shared directory.
GUEST_DIRECTORIES = ('/dev/pts', '/etc', '/proc', '/run/board', '/sys', '/usr/bin', '/usr/lib',
                     '/usr/libexec', '/usr/sbin', '/usr/share')


class BoardError(Exception):
    """A message for the user."""


def open_standard_streams() -> None:
    """Keeps our own files from taking the place of a stream that is closed."""
    while (fd := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(fd, True)
    os.close(fd)


def tied_to_us(signal_name: str) -> list[str]:
    """A prefix for a command that is to get this signal when we die, however we do."""
    return ['setpriv', '--pdeathsig', signal_name]


def memory_file(name: str, contents: bytes = b'') -> int:
    """A file that has no name, and so cannot be left behind."""
    fd = os.memfd_create(name)
    os.pwrite(fd, contents, 0)
    return fd


def shared_directory() -> Path:
    directory = Path.cwd()
    for needed in map(Path, GUEST_DIRECTORIES):
        if directory.is_relative_to(needed) or needed.is_relative_to(directory):
            raise BoardError(f'cannot share {directory}: the guest has its own {needed}. '
                             'Run this from another directory.')
    return directory


def run_step(command: list[str]) -> None:
    # We may be run from make, but are not part of its job.
    environment = {name: value for name, value in os.environ.items()
                   if name not in ('MAKEFLAGS', 'MAKELEVEL', 'MFLAGS')}
    environment['BUILD'] = str(BUILD)
    with subprocess.Popen(tied_to_us('TERM') + command, env=environment,
                          stdin=subprocess.DEVNULL, stdout=sys.stderr) as step:
        try:
            if step.wait():
                raise BoardError('the set-up failed.')
        finally:
            step.terminate()
            step.wait()


def set_up(perf: str) -> None:
    make = ['make', '--silent', '--no-print-directory', '-C', str(TOP)]
    # sudo may need the terminal, which it would lose in a process group of its own.
    run_step(make + ['board-packages'])
    # timeout makes such a group, and passes a signal on to all of it.
    run_step(['timeout', '0'] + make + ['board' if perf == 'ours' else 'board-stock'])


def link_into_root(directory: Path) -> None:
    """Lets a perf that has the guest's root for its --symfs find the shared programs."""
    for path in [*reversed(directory.parents), directory]:
        link = ROOT / path.relative_to('/')
        if link.is_symlink():
            return
        if not link.exists():
            with contextlib.suppress(FileExistsError):
                link.symlink_to(path)
            return
