"""Each file parses one command's arguments, calls the library and words the summary."""
