"""Cooperative pursuit among obstacles (Zheng, Fan, Han and Tao, 2020)."""
