"""Show versions, and each engine's hardware or why it is not usable."""

import argparse
import platform
from importlib import metadata

import gpudist
from gpudist.cli.result import Result, aligned

PACKAGES = ("gpudist", "numpy", "numba", "llvmlite", "numba-cuda", "cupy", "cupy-cuda12x", "cupy-cuda13x")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(arguments: argparse.Namespace) -> Result:
    versions = {"python": platform.python_version()}
    versions |= {name: found.version for name in PACKAGES for found in metadata.distributions(name=name)}
    devices = gpudist.devices()
    states = {device.name: device.detail if device.usable else f"not usable: {device.detail}" for device in devices}
    return Result(
        f"{aligned(versions)}\n\n{aligned(states)}",
        {"versions": versions, "devices": [device._asdict() for device in devices]},
    )
