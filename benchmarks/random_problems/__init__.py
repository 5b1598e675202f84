"""Random problems with a known absolute effect, and the default beside its rivals on them."""
