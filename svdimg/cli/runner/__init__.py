"""What runs a command: jobs, output names, workers, signals, progress and reports."""
