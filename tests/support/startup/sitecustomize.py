"""Every Python process of the tests runs this. At the default threshold, collecting takes a quarter of import time."""

import gc

gc.set_threshold(100_000)
