"""The network, its reference perceptron, its circuit and its MyHDL chips."""
