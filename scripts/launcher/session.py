# SPDX-License-Identifier: GPL-2.0
"""Runs the command on a machine: its streams, its signals, and the watchdog."""

import contextlib
import os
import select
import signal
import sys
import time
from pathlib import Path
from types import FrameType

from . import terminal
from .channel import CHUNK, Channel, Message, number
from .machine import Machine
from .options import Options

# How long a command has after Ctrl-C to finish its files.
GRACE_SECONDS = 20
TICK_SECONDS = 0.25


class Session:
    def __init__(self, machine: Machine, options: Options) -> None:
        self.machine = machine
        self.options = options
        self.channel = Channel(machine.socket)
        self.ready = False
        self.status: int | None = None
        self.input_open = False
        self.input_in_flight = 0
        self.silent_seconds = 0.0
        self.deadline: float | None = None
        # A handler may interrupt a send, so it leaves its own for the main loop.
        self.signals: list[int] = []

    def run(self, directory: Path) -> int:
        """Returns the command's wait status."""
        for ending in (signal.SIGHUP, signal.SIGTERM):
            if signal.getsignal(ending) != signal.SIG_IGN:
                signal.signal(ending, lambda which, frame: sys.exit(128 + which))
        while not self.ready:
            self.step()

        interactive = terminal.is_interactive()
        term = (os.environ.get('TERM') or 'dumb') if interactive else ''
        strings = [str(directory), term, *self.options.command]
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, self.note_signal)
        self.channel.send(Message.RUN, b''.join(os.fsencode(text) + b'\0' for text in strings))
        self.input_open = True
        if interactive:
            signal.signal(signal.SIGWINCH, self.note_signal)
            self.signals.append(signal.SIGWINCH)

        with terminal.raw() if interactive else contextlib.nullcontext():
            while self.status is None:
                self.step()
        self.channel.send(Message.POWER_OFF)
        self.machine.wait(self.options.watchdog)
        return self.status

    def note_signal(self, which: int, frame: FrameType | None) -> None:
        if which == signal.SIGINT:
            if self.deadline:
                raise KeyboardInterrupt
            self.deadline = time.monotonic() + GRACE_SECONDS
        self.signals.append(which)

    def pass_signals_on(self) -> None:
        while self.signals:
            which = self.signals.pop(0)
            if which == signal.SIGWINCH:
                self.channel.send(Message.RESIZE, terminal.size())
            else:
                self.channel.send_number(Message.SIGNAL, which)
        if self.deadline and time.monotonic() > self.deadline:
            raise KeyboardInterrupt

    def step(self) -> None:
        self.pass_signals_on()
        sources = [self.channel.fileno()]
        if self.input_open and not self.input_in_flight and not terminal.in_background():
            sources.append(0)
        readable = select.select(sources, [], [], TICK_SECONDS)[0]

        if 0 in readable:
            self.relay_input()
        if self.channel.fileno() in readable:
            self.silent_seconds = 0.0
            self.receive()
        elif not readable:
            # Counted and not read off the clock: we may have been stopped, or held up by a pager.
            self.silent_seconds += TICK_SECONDS
            if self.silent_seconds >= self.options.watchdog:
                raise self.machine.failure(
                    f'the guest {"hangs" if self.ready else "does not boot"}: '
                    f'no sign of life for {self.options.watchdog} s')

    def receive(self) -> None:
        try:
            messages = self.channel.receive()
        except EOFError:
            self.machine.wait(self.options.watchdog)
            raise self.machine.failure('the guest stopped before the command ended') from None

        for kind, data in messages:
            if kind == Message.READY:
                self.ready = True
            elif kind in (Message.STDOUT, Message.STDERR):
                self.relay_output(kind, data)
            elif kind == Message.TAKEN:
                self.input_in_flight -= number(data)
            elif kind == Message.EXITED:
                self.status = number(data)

    def relay_input(self) -> None:
        try:
            data = os.read(0, CHUNK)
        except BlockingIOError:
            return
        except OSError:
            # nohup leaves an input that cannot be read, and so does a terminal that hung up.
            data = b''
        self.channel.send(Message.STDIN, data)
        self.input_in_flight = len(data)
        self.input_open = bool(data)

    def relay_output(self, kind: Message, data: bytes) -> None:
        fd = 1 if kind == Message.STDOUT else 2
        while data:
            try:
                data = data[os.write(fd, data):]
            except BlockingIOError:
                select.select([], [fd], [])
            except BrokenPipeError:
                self.channel.send_number(Message.CLOSE, kind)
                return
