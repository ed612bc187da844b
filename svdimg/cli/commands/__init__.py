"""One file a command: parse the arguments, call `api`, and word the summary."""
