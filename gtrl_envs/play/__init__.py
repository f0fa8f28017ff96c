"""Who plays where, and the loop that plays them."""
