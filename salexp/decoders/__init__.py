"""Counting, scores and the decoders built on them."""
