"""The tuned CPU sweeps: arrays and a traced cell rule in, arrays out. The textbook reference uses none of this."""
