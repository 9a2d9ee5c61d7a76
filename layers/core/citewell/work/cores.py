"""This machine's cores, and threads for short work that lets go of the interpreter."""

import os
from concurrent.futures import ThreadPoolExecutor

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

aside = ThreadPoolExecutor(64, "aside").submit
"""Starts work beside the caller's. The threads are kept, since starting one takes as long as such work does."""
