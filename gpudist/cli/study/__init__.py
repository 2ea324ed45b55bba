"""Run a published experiment again, and give its tables and figures."""

from gpudist.cli.study import fastdtw, measures

COMMANDS = {"measures": measures, "fastdtw": fastdtw}
