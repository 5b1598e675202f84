"""One compiled likelihood for each kind of outcome."""
