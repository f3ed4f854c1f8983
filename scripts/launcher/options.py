# SPDX-License-Identifier: GPL-2.0
"""The command line and the environment."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from .host import BoardError

MAX_CPUS = 32
MIN_WATCHDOG = 5
USAGE = '''scripts/board [--trace etm|ete] [--sink shared|per-cpu] [--cpus N] [--vhe]
                     [--truth FILE] [--stock] [--kernel IMAGE] [-- COMMAND...]'''


@dataclass(frozen=True)
class Options:
    trace: str
    sink: str
    cpus: int
    vhe: bool
    truth: Path | None
    perf: str
    kernel: Path | None
    command: list[str]
    watchdog: int


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BoardError(f'{message}\nusage: {USAGE}')


def make_parser() -> Parser:
    parser = Parser(usage=USAGE, allow_abbrev=False,
                    description='Runs COMMAND, or a shell, as root on an emulated arm64 machine '
                    'with CoreSight. The current directory is shared.')
    add = parser.add_argument
    add('--trace', choices=('etm', 'ete'), default='etm', metavar='etm|ete',
        help='ETMv4 with ETR (the default), or ETE with TRBE and BRBE')
    add('--sink', choices=('shared', 'per-cpu'), metavar='shared|per-cpu',
        help="one ETR behind a funnel (etm's default), or a sink for each CPU")
    add('--cpus', type=int, default=4, metavar='N', help=f'from 1 to {MAX_CPUS}; 4 by default')
    add('--vhe', action='store_true', help='run the kernel at EL2')
    add('--truth', type=Path, metavar='FILE', help='log the branches that ran while traced')
    add('--stock', action='store_true', help="put upstream's perf on PATH instead of ours")
    add('--kernel', type=Path, metavar='IMAGE', help='boot this, with its drivers built in')
    return parser


def watchdog_seconds() -> int:
    text = os.environ.get('BOARD_WATCHDOG') or '60'
    if not text.isdecimal() or int(text) < MIN_WATCHDOG:
        raise BoardError(f'BOARD_WATCHDOG must be a number of seconds, at least {MIN_WATCHDOG}.')
    return int(text)


def parse(arguments: list[str]) -> Options:
    end = arguments.index('--') if '--' in arguments else len(arguments)
    parser = make_parser()
    given = parser.parse_args(arguments[:end])

    if not 1 <= given.cpus <= MAX_CPUS:
        parser.error(f'--cpus must be from 1 to {MAX_CPUS}')
    if given.trace == 'ete' and given.sink == 'shared':
        parser.error('--sink shared needs --trace etm: with ete, each CPU has its own TRBE')
    if given.kernel and not (given.kernel.is_file() and os.access(given.kernel, os.R_OK)):
        parser.error(f'--kernel: cannot read {given.kernel}')
    if given.truth and (given.truth.is_dir() or not os.access(
            given.truth if given.truth.exists() else given.truth.parent, os.W_OK)):
        parser.error(f'--truth: cannot write {given.truth}')

    return Options(trace=given.trace,
                   sink=given.sink or ('shared' if given.trace == 'etm' else 'per-cpu'),
                   cpus=given.cpus, vhe=given.vhe, truth=given.truth,
                   perf='stock' if given.stock else 'ours', kernel=given.kernel,
                   command=arguments[end + 1:] or ['bash'], watchdog=watchdog_seconds())
