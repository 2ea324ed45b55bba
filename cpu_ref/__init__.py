"""gpudist's calls, computed the textbook way on one CPU core. It shares no code with the engines that it checks.

Inputs are rounded to the working dtype, sums are taken in float64, and results are float64.
Input is assumed to be valid: the thorough checks are gpudist's.

To read it, start with tables.py, the dynamic program, and then elastic.py, the measures that fill it.
"""

from cpu_ref.calls import align, align_costs, cdist, distance, gradient, knn, paired, pdist, search, table

__all__ = ["align", "align_costs", "cdist", "distance", "gradient", "knn", "paired", "pdist", "search", "table"]
