"""Finds faces in photos, and cuts them out.

`photo` reads a picture and samples patches of it. `finder` searches it: `propose` slides one
`network` over it, another judges what that proposes, and `refine` settles the pose of each face.
`crops` cuts them out, and `cropper` decides how a probe must be cut to match a set of faces.
"""
