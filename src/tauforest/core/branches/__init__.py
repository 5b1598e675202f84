"""The compiled half of the sum of branches: their values, and the moves of the sampler."""
