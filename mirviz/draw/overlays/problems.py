from mirviz.draw.marks import Marks
from mirviz.draw.viewpoint import Viewpoint


def mark_problems(viewpoint: Viewpoint, marks: Marks) -> None:
    pass
