# Two players take n turns. Returns whose turn is next, and who waits.
turns(n):
  up = 1
  waiting = 2
Loop:
  if n <= 0 goto Exit
Turn:
  t = up
  up = waiting
  waiting = t
  n = n - 1
  goto Loop
Exit:
  return up, waiting
