"""Measuring recognition: metrics of scores, trials of a gallery, and their reports."""
