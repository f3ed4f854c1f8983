# SPDX-License-Identifier: GPL-2.0
"""Messages to and from the guest's init. tools/board/guest/channel.h describes them."""

import contextlib
import enum
import socket
import struct

CHUNK = 32768
HEADER = struct.Struct('<II')

Message = enum.IntEnum('Message', 'READY STDOUT STDERR ALIVE TAKEN EXITED '
                       'RUN STDIN CLOSE SIGNAL RESIZE POWER_OFF', start=0)


def number(data: bytes) -> int:
    return int.from_bytes(data, 'little')


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.received = bytearray()

    def fileno(self) -> int:
        return self.connection.fileno()

    def send(self, kind: Message, data: bytes = b'') -> None:
        # If QEMU is gone, the next receive() says so.
        with contextlib.suppress(ConnectionError):
            self.connection.sendall(HEADER.pack(kind, len(data)) + data)

    def send_number(self, kind: Message, value: int) -> None:
        self.send(kind, value.to_bytes(4, 'little'))

    def receive(self) -> list[tuple[Message, bytes]]:
        """Reads once, and returns the messages that are now whole. Raises EOFError at the end."""
        try:
            data = self.connection.recv(8 * CHUNK)
        except ConnectionError:
            data = b''
        if not data:
            raise EOFError
        self.received += data

        messages = []
        while len(self.received) >= HEADER.size:
            kind, size = HEADER.unpack_from(self.received)
            end = HEADER.size + size
            if len(self.received) < end:
                break
            messages.append((Message(kind), bytes(self.received[HEADER.size:end])))
            del self.received[:end]
        return messages
