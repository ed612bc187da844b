"""Finds faces in photos, and cuts them out.

`photo` reads a picture and samples patches of it. `finder` searches it: `cascade` proposes faces,
and `refine` corrects and scores them. `crops` cuts them out to match a set of faces.
"""
