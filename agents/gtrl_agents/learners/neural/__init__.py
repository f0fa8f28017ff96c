"""`ippo` and `mappo`. They play inside the compiled loop, and need PyTorch only to learn."""
