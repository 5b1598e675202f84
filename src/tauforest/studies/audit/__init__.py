"""The audit: is the default method right on made-up cohorts that are built to be hard?"""
