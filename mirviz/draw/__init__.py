"""Layout and painting: one path for the screen and every export."""
