"""From candidate pairs to similarities."""
