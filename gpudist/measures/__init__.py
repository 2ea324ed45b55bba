"""The measures: each a small record whose cell rule is traced once and run by every engine."""

from gpudist.measures.options import OPTIONS
from gpudist.measures.registry import METRICS, checked_options, configure, lookup
from gpudist.measures.tracing import Traced

__all__ = ["METRICS", "OPTIONS", "Traced", "checked_options", "configure", "lookup"]
