"""The lesson bar: captions over the graph, each of which moves the view. The bundled lessons make a course."""
