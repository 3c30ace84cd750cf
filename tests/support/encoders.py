"""An injected encoder that records its calls."""

import numpy as np


class Counting:
    def __init__(self, vector=lambda text: np.random.default_rng(list(text.encode())).normal(size=32)):
        self.calls, self.vector = [], vector

    def encode(self, texts):
        self.calls.append(texts)
        return [self.vector(text) for text in texts]
