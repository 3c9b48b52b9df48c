"""Training a cascade in PyTorch. An exercise turns clean crops into a batch for one network."""
