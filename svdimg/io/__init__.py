"""Everything that touches files, and the libraries that read and write them."""
