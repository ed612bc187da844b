from svdimg.codec.svd_file import stored_rank as stored_rank  # TEMPORARY
