"""The two papers' studies, repeated on the files that a user names."""
