"""Infer what a real pass did from the dumps before and after it: match blocks, match instructions, then make events."""
