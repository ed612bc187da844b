"""The command line: one thin file a command, on shared options, batching and reporting."""
