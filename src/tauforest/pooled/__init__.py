"""Answers from several imputations of one table: `tauforest.pool` and `PooledForest`."""
