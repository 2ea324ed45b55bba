"""Exact neighbours, the nearest or those within a radius: by brute force, pruned by bounds, or filtered by an index."""
