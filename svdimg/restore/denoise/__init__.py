"""Removes the noise of an image or a stack. `denoise.py` holds the public function.

One image goes through `single`, `whitening`, `multiscale` and `iteration`, in that order. A stack
goes through `stack`, `group`, `series` and `tiles`.
"""
