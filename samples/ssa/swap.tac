# Two players take n turns. Returns whose turn is next, and who waits.
turns(n):
  up = 1
  waiting = 2
test:
  if n <= 0 goto done
turn:
  t = up
  up = waiting
  waiting = t
  n = n - 1
  goto test
done:
  return up, waiting
