# Loaded by every run, also on a cluster: a `cores` entry here would cap cluster jobs.
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
