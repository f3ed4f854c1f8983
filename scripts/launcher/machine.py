# SPDX-License-Identifier: GPL-2.0
"""The QEMU process. It dies with us, and all of its files are in memory and have no name."""

import hashlib
import os
import socket
import subprocess
from pathlib import Path

from . import devicetree
from .host import BOARD, ROOT, BoardError, memory_file, tied_to_us
from .options import Options

QEMU = [str(BOARD / 'qemu/run'), 'qemu-system-aarch64', '-L', str(BOARD / 'qemu/usr/share/qemu'),
        '-nodefaults', '-no-user-config', '-display', 'none', '-nic', 'none', '-no-reboot']
# The models with pointer authentication take a sixth longer to boot.
CPU = 'neoverse-n1'
RAM_MB = 2048
# The top of RAM is hidden from the kernel, and holds the registers of the ETMs and ETRs.
DEVICE_MB = 16
CONSOLE_LINES = 60


def escape(path: Path) -> str:
    """For a value in one of QEMU's lists of options."""
    return str(path).replace(',', ',,')


def fd_path(fd: int) -> str:
    return f'/proc/self/fd/{fd}'


def hardware(options: Options) -> list[str]:
    el2 = 'on' if options.vhe else 'off'
    return ['-machine', f'virt,gic-version=3,its=off,virtualization={el2}',
            '-accel', 'tcg,thread=multi', '-cpu', f'{CPU},cntfrq={devicetree.COUNTER_HZ}',
            '-smp', str(options.cpus), '-m', f'{RAM_MB}M']


def plain_device_tree(options: Options) -> bytes:
    arguments = hardware(options)
    path = BOARD / 'qemu' / f'{hashlib.sha256(repr(arguments).encode()).hexdigest()[:16]}.dtb'
    if not path.exists():
        done = subprocess.run(QEMU + arguments + ['-machine', f'dumpdtb={escape(path)}'],
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise BoardError(f'QEMU does not run:\n{done.stderr}')
    return path.read_bytes()


def kernel_arguments(options: Options) -> str:
    return ' '.join([
        f'console=ttyAMA0 quiet mem={RAM_MB - DEVICE_MB}M',
        # An ETR's buffer is one contiguous piece, as large as the AUX area.
        'cma=512M',
        # The TRBE driver refuses to work with KPTI.
        'mitigations=off kpti=0',
        'oops=panic panic=-1',
        f'PATH=/usr/lib/perf/{options.perf}/bin:/usr/sbin:/usr/bin',
    ])


def plugin(options: Options) -> list[str]:
    truth = f',truth={escape(options.truth)}' if options.truth else ''
    return ['-plugin', f'file={escape(BOARD / "plugin.so")},'
            f'trace={options.trace},sink={options.sink}{truth}']


def share(tag: str, path: Path, writable: bool) -> list[str]:
    return ['-fsdev', f'local,id={tag},path={escape(path)},security_model=none,multidevs=remap,'
            f'readonly={"off" if writable else "on"}',
            '-device', f'virtio-9p-pci,fsdev={tag},mount_tag={tag}']


def as_root() -> list[str]:
    """
    A prefix that makes the user's files look like root's in the guest, where the host allows it.
    perf wants --force to read a recording of another user's.
    """
    prefix = ['unshare', '--map-root-user']
    if os.geteuid() and not subprocess.run(prefix + ['true'], capture_output=True).returncode:
        return prefix
    return []


class Machine:
    def __init__(self, options: Options, directory: Path) -> None:
        tree = memory_file('dtb', devicetree.extend(plain_device_tree(options), options))
        self.console = memory_file('console')
        self.socket, port = socket.socketpair()

        command = [
            *as_root(), *tied_to_us('KILL'), *QEMU, *hardware(options), *plugin(options),
            '-kernel', str(options.kernel or BOARD / 'kernel/Image'),
            '-initrd', str(BOARD / 'initramfs'),
            '-dtb', fd_path(tree),
            '-append', kernel_arguments(options),
            '-serial', f'file:{fd_path(self.console)}',
            '-chardev', f'socket,id=channel,fd={port.fileno()}',
            '-device', 'virtio-serial-pci,max_ports=2',
            '-device', 'virtserialport,chardev=channel,nr=1',
            *share('root', ROOT, writable=False),
            *share('build-ids', ROOT / '.debug', writable=True),
            *share('share', directory, writable=True),
        ]
        # In a session of its own, so that Ctrl-C is for us to pass on.
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL,
                                        stdout=subprocess.DEVNULL, start_new_session=True,
                                        pass_fds=(tree, self.console, port.fileno()))
        port.close()
        os.close(tree)

    def __enter__(self) -> 'Machine':
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.kill()
        self.process.wait()

    def failure(self, what: str) -> BoardError:
        """An error that comes with the end of the console's text."""
        text = Path(fd_path(self.console)).read_text(errors='replace')
        if 'Kernel panic' in text:
            what = "the guest's kernel panicked"
        if not text:
            return BoardError(f'{what}. Its console is empty.')
        lines = ''.join(f'\n    {line}' for line in text.splitlines()[-CONSOLE_LINES:])
        return BoardError(f'{what}. Its console ends:{lines}')

    def wait(self, seconds: int) -> None:
        """Waits for QEMU to exit, which is when the plugin finishes the truth log."""
        try:
            status = self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise self.failure('the guest did not power off') from None
        if status:
            how = f'exited with status {status}' if status > 0 else f'died of signal {-status}'
            raise self.failure(f'QEMU {how}')
