"""Names faces by comparing them with a gallery of known people.

`descriptors` turns faces into vectors, chiefly by the `filters` that it learns from them.
`classifier` scores those against each person, and `matcher` does so for the textbook method and for
older galleries. `training` prepares what either is fitted on, with the made-up faces of `augment`
and `cohort`. `enroll` builds a `gallery` from that, with a `threshold`, and `evaluate` counts how
often such a gallery is right about the faces that `held_out` shows it.
"""
