"""gpudist's calls, computed the textbook way on one CPU core. It shares no code with the engines that it checks.

Inputs are rounded to the working dtype, sums are taken in float64, and results are float64.
Input is assumed to be valid: the thorough checks are gpudist's.

To read it, start with table.py, the dynamic program, and then elastic.py, the measures that fill it.
"""

from cpu_ref.calls import align, cdist, distance, gradient, knn, paired, pdist, search

__all__ = ["align", "cdist", "distance", "gradient", "knn", "paired", "pdist", "search"]
