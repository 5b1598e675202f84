"""A simulation of several arms, a dose and competing risks, on made-up, confounded cohorts."""
