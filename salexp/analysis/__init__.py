"""One data set: decoding, the permutation test and fitting a model."""
