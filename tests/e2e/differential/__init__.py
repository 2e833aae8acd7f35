"""The differential test: what `plan` says of an upgrade, against what the plain Helm then does."""
