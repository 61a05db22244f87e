"""The paper's theorems: from real weights and truth tables to modulo perceptrons."""
