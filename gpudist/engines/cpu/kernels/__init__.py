"""The tuned CPU code. docs/architecture.md says which kernel serves which calls."""
