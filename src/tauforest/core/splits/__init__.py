"""Choosing a node's variable and its cut."""
