"""Names faces by comparing them with a gallery of known people.

`descriptors` turns faces into vectors, and `matcher` compares those in their principal components.
`training` and `augment` prepare what a matcher is fitted on. `enroll` builds a `gallery` from that,
with its threshold, and `evaluate` measures how often such a gallery is right.
"""
