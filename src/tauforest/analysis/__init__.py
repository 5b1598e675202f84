"""The analysis of one table: the fits, the findings, and the files that hold them."""
