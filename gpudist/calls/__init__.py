"""The public calls: input checks, tiling, symmetry, top-k and progress, written once above the engines."""
