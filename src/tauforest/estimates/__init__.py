"""What is estimated, the one table that holds every answer, and what follows from it."""
