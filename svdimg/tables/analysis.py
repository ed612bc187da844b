"""The former home of `TableAnalysis`."""  # TEMPORARY

from svdimg.tables.pca import TableAnalysis as TableAnalysis
