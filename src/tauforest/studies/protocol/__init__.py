"""The audit of harms, negative controls, given rules and other populations."""
