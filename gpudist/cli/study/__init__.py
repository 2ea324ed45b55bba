"""Run a published experiment again, and give its tables and figures."""

from gpudist.cli.study import fastdtw, measures, overfitting, size, tightness

COMMANDS = {"measures": measures, "tightness": tightness, "size": size, "overfitting": overfitting, "fastdtw": fastdtw}
