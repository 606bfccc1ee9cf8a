"""Taking a lesson: captions beside the graph, each of which moves the view. The bundled lessons make a course."""
