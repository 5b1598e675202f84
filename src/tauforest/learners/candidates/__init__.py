"""The models that the stack combines: one file each, and one registry."""
