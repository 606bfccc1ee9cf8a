"""Counted copies, spills and reloads, as the pictures show them."""
