"""Linear algebra on plain matrices: rank rules, SVD solvers, PCA and matrix completion.

Start with svd.py, which chooses among three solvers: LAPACK, the Gram matrix (gram.py, with
eigen.py) and block power iteration (power.py). rules.py decides how many terms to keep.
Nothing here knows about images or files.
"""
