"""Small pieces that every layer uses: arrays, threads, progress and units."""
