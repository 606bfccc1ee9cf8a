"""Pictures made of shapes, and their painting: one path for the screen and every export."""
