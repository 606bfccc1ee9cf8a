"""Read what a compiler prints: its dumps, banners, errors and assembly."""
