"""A feature is a module whose `install(window)` adds actions, panels and inspector sections. `table` lists them."""
