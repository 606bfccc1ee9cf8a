from mirviz.app.window import Window


def install(window: Window) -> None:
    pass
