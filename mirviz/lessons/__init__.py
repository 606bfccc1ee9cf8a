"""Lessons: their format, their questions, and the marking of a student's answers."""
