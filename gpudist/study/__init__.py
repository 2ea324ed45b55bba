"""Published experiments, run again with gpudist."""
