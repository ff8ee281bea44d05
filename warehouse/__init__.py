"""The only code that touches storage: the workspace, its commits, and the published database."""
