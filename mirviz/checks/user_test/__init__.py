"""Find a miscompile with a test that the user typed: a shell command that judges an object file.

`command` runs the test. `functions` finds a reference build that passes it, and the functions that make it fail when
they come from the suspect build. `passes` finds the step that breaks such a function, and `bisect_limit` is the
fallback for what steps cannot show. `result` is plain data.
"""
