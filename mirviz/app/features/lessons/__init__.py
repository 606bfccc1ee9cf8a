"""Lessons: captions over the graph, each of which moves the view. The bundled ones make a course."""
