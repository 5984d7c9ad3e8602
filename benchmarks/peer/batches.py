"""A process for each core, which suits these libraries better than threads, their own or Python's."""

import multiprocessing
import os


def on_every_core(function, items):
    cores = len(os.sched_getaffinity(0))
    if cores == 1 or len(items) == 1:
        yield from map(function, items)
        return
    with multiprocessing.get_context("fork").Pool(min(cores, len(items))) as pool:
        yield from pool.imap(function, items)
