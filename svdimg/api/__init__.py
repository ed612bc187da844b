"""The one way in. Every default, check and conversion of units stands here, once.

The commands and the Pillow plugin call these modules, and `svdimg` exports their public names.
Each module is imported by itself, so that a command loads only what it needs.
"""
