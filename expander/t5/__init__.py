"""The T5 network, its vocabulary, and the folders that hold them."""
