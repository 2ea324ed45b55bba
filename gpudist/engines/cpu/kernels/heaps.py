"""The k nearest candidates of each query, as a heap with the farthest on top. Equal distances rank by index."""

import numpy as np

from gpudist.core.jit import helper, kernel


@helper
def _is_nearer(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return distance < other_distance or (distance == other_distance and index < other_index)


@helper
def _replace_top(distances: np.ndarray, indices: np.ndarray, distance: float, index: int) -> None:
    place, size = 0, len(distances)
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _is_nearer(distances[child], indices[child], distances[child + 1], indices[child + 1]):
            child += 1
        if not _is_nearer(distance, index, distances[child], indices[child]):
            break
        distances[place], indices[place], place = distances[child], indices[child], child
    distances[place], indices[place] = distance, index


@kernel
def offer(
    distances: np.ndarray,
    indices: np.ndarray,
    queries: np.ndarray,
    selves: np.ndarray,
    candidates: np.ndarray,
    offered: np.ndarray,
    shape: tuple[int, int],
    steps: tuple[int, int, int],
) -> None:
    """Row r of a tile of `shape` offers its columns to query queries[r], except the candidate selves[r].

    `offered`, the distances, and `candidates` are flat. `steps` holds the row stride and the column stride of
    `offered`, then the row stride of `candidates`.
    """
    for row in range(shape[0]):
        heap, heap_indices = distances[queries[row]], indices[queries[row]]
        farthest = heap[0]
        for column in range(shape[1]):
            distance = offered[np.uint64(row * steps[0] + column * steps[1])]
            if distance <= farthest:
                index = candidates[row * steps[2] + column]
                if index != selves[row] and _is_nearer(distance, index, farthest, heap_indices[0]):
                    _replace_top(heap, heap_indices, distance, index)
                    farthest = heap[0]
