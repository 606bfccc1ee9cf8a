"""The table and the dominator tree of the algorithms that come before allocation."""
