from svdimg.codec.patch.pilot import sampled_bytes as sampled_bytes  # TEMPORARY
