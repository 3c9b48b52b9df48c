"""All demonstrations, by the names that lesson files call them. Each lesson has a module."""

from . import (
    balls,
    barriers,
    blurs,
    cascades,
    coherence,
    depth,
    descent,
    dictionaries,
    hidden,
    inverse,
    separable,
    sparsity,
    transforms,
    two_models,
)  # fmt: skip

TOPICS = (
    sparsity, balls, two_models, coherence, dictionaries, descent, barriers,
    hidden, transforms, inverse, blurs, separable, depth, cascades,
)  # fmt: skip
DEMOS = {name: demo for topic in TOPICS for name, demo in topic.DEMOS.items()}
