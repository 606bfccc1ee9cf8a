"""Lessons: their format, their questions, and the marking of a student's answers. docs/lessons.md has the format.

syntax, folder              the text of a lesson, and the files that it names
reader, model               make and hold its pages
questions/                  what a page can ask, and how an answer is judged
hiding                      what is left of a page whose solution is hidden
progress, game_moves        a student's answers and place
marking, mark_sheet         the marks of students' workspaces
slides                      lessons as a web page or slides
"""
