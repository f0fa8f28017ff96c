"""What all games share: the contract, compiled state, random streams and the match loop."""
