"""Turn steps into unit vectors, once each."""

from crystal_bench.scoring.encoding.embedder import PAPER_ENCODER, Embedder, Embedding, Encoder

__all__ = ["PAPER_ENCODER", "Embedder", "Embedding", "Encoder"]
