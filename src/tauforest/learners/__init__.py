"""Models of tau(x) and of the nuisances."""
