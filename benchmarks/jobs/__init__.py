"""What is timed. Each module has a list `JOBS`."""
