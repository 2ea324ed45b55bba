"""Checked collections of series, and windows."""
