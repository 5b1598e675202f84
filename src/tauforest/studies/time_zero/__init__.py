"""Made-up cohorts in which treatment starts during follow-up, and the audit on them."""
