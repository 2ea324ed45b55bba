"""gpudist's calls, computed the textbook way on one CPU core. It shares no code with the engines that it checks.

Inputs are rounded to the working dtype, sums are taken in float64, and results are float64.
Input is assumed to be valid: the thorough checks are gpudist's.
"""

from cpu_ref.alignment import align
from cpu_ref.calls import cdist, distance, knn, paired, pdist

__all__ = ["align", "cdist", "distance", "knn", "paired", "pdist"]
