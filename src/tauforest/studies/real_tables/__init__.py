"""Every number of an analysis against the truth, on real tables with a made-up treatment."""
