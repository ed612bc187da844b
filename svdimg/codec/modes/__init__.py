"""The modes layout, which stores a group of frames by their SVD.

The frames are the rows of a matrix. Less each row's mean, that matrix is `basis @ modes`. The basis
is orthonormal, with one time course a column, and the modes are pictures. A few modes hold most of
a movie or a cube. They are rotated to be sparse, laid side by side, and stored by
the patch layout's coder.

As the basis is orthonormal, an error in the modes is the same error in the frames, so one
quantisation step suits all modes. To bound the largest error, the values that would break the bound
get corrections. The way in is `encoder` or `decoder`.
"""
