"""Names faces by comparing them with a gallery of known people."""
