"""Removes noise from an image. `denoise.py` holds the public function, and is the way in."""
