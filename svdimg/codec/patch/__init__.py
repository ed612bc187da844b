"""The patch layout, a transform coder that sees the image as (patch, row, column, colour).

Like JPEG, it transforms 8x8 patches, quantises the coefficients and entropy codes them. The way in
is `encoder` or `decoder`. These words are used throughout:

band
    One of a patch's 64 coefficients, across all patches. Band 0 is the DC coefficient, and the
    other 63 are the AC coefficients. Arrays of bands are (C planes, bands, rows, columns), where
    rows and columns count patches.
diagonal
    The AC bands whose two frequencies have the same sum, as on one stroke of JPEG's zigzag.
scale
    The DC coefficients of the picture's *fine* patches form a small image, which is cut into
    *coarse* patches and transformed again.
step, level
    The quantisation step, and a coefficient in units of that step. Stored levels are integers.
code
    A value of deep colour after its `curve`, which the perceptual style then takes for sRGB.
style
    *Flat* quantisation, which is best for PSNR, or *perceptual*, which looks best.
"""
