"""From a plan to readings. Nothing here guesses."""
