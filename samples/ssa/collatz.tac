# How many steps take n down to 1, and the highest number on the way.
collatz(n):
  steps = 0
  top = n
test:
  if n <= 1 goto done
  odd = n & 1
  if odd goto up
  n = n / 2
  goto next
up:
  t = n * 3
  n = t + 1
  if n <= top goto next
  top = n
next:
  steps = steps + 1
  goto test
done:
  return steps, top
