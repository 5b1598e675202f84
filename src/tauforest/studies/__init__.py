"""The papers' simulation studies."""
