# SPDX-License-Identifier: GPL-2.0
"""Adds the trace hardware to QEMU's device tree. The addresses are also known to the plugin."""

import os
import subprocess

from .host import BoardError
from .options import Options

ETM_BASE = 0xbf000000
ETR_BASE = 0xbf800000
STRIDE = 0x10000
TRBE_PPI = 6
COUNTER_HZ = 62_500_000
# Tests that give a program a second to start were written for CPUs many times as fast as ours.
HOST_SECONDS_PER_SECOND = 16


def endpoint(label: str, remote: str) -> str:
    return f'{label}: endpoint {{ remote-endpoint = <&{remote}>; }};'


def primecell(name: str, address: int, compatible: str, rest: str) -> str:
    return f'''{name}@{address:x} {{
        compatible = "{compatible}", "arm,primecell";
        reg = <0 {address:#x} 0 0x1000>;
        clocks = <&{{/apb-pclk}}>;
        clock-names = "apb_pclk";
        {rest}
    }};'''


def cpu_property(cpu: int) -> str:
    return f'cpu = <&{{/cpus/cpu@{cpu}}}>;'


def etm(cpu: int, remote: str) -> str:
    port = endpoint(f'etm{cpu}', remote)
    return primecell('etm', ETM_BASE + cpu * STRIDE, 'arm,coresight-etm4x',
                     f'{cpu_property(cpu)} out-ports {{ port {{ {port} }}; }};')


def etr(number: int, remote: str) -> str:
    port = endpoint(f'etr{number}', remote)
    return primecell('etr', ETR_BASE + number * STRIDE, 'arm,coresight-tmc',
                     f'dma-coherent; in-ports {{ port {{ {port} }}; }};')


def funnel(cpus: range) -> str:
    ports = ''.join(f'port@{cpu:x} {{ reg = <{cpu}>; {endpoint(f"funnel{cpu}", f"etm{cpu}")} }};'
                    for cpu in cpus)
    return f'''funnel {{
        compatible = "arm,coresight-static-funnel";
        in-ports {{ #address-cells = <1>; #size-cells = <0>; {ports} }};
        out-ports {{ port {{ {endpoint("funnel", "etr0")} }}; }};
    }};'''


def ete(cpu: int) -> str:
    return f'ete-{cpu} {{ compatible = "arm,embedded-trace-extension"; {cpu_property(cpu)} }};'


def trbe() -> str:
    return f'trbe {{ compatible = "arm,trace-buffer-extension"; interrupts = <1 {TRBE_PPI} 4>; }};'


def trace_nodes(options: Options) -> list[str]:
    cpus = range(options.cpus)
    if options.trace == 'ete':
        return [ete(cpu) for cpu in cpus] + [trbe()]
    if options.sink == 'shared':
        return [etm(cpu, f'funnel{cpu}') for cpu in cpus] + [funnel(cpus), etr(0, 'funnel')]
    return [etm(cpu, f'etr{cpu}') + etr(cpu, f'etm{cpu}') for cpu in cpus]


def seeds() -> str:
    """QEMU's tree is kept from run to run, and its seeds would be too."""
    return (f'chosen {{ kaslr-seed = [{os.urandom(8).hex()}]; '
            f'rng-seed = [{os.urandom(32).hex()}]; }};')


def slow_clock() -> str:
    return f'timer {{ clock-frequency = <{COUNTER_HZ * HOST_SECONDS_PER_SECOND}>; }};'


def convert(tree: bytes, source: str, target: str) -> bytes:
    done = subprocess.run(['dtc', '-q', '-I', source, '-O', target], input=tree,
                          stdout=subprocess.PIPE)
    if done.returncode:
        raise BoardError('could not make the device tree.')
    return done.stdout


def extend(blob: bytes, options: Options) -> bytes:
    nodes = '\n'.join(trace_nodes(options) + [seeds(), slow_clock()])
    return convert(convert(blob, 'dtb', 'dts') + f'/ {{ {nodes} }};'.encode(), 'dts', 'dtb')
