"""Restoration by low rank: denoising, inpainting and stacks of frames."""
