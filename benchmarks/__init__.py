"""Speed beside the peers, on made-up data. docs/performance.md has the method and the figures."""
