"""Reads a set of faces into gray arrays of one size and type.

`load.open_faces` is the way in. It has `reader` read the pictures, as `options` says, into a
`folder.FaceFolder`. `cutting` says which of them are photos, and `people` whose face each file
holds. `probes` reads the pictures that are shown to a model or a gallery that exists already.
"""
