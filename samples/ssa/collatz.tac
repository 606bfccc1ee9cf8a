# How many steps take n down to 1, and the highest number on the way.
collatz(n):
  steps = 0
  top = n
Loop:
  if n <= 1 goto Exit
  odd = n & 1
  if odd goto Odd
  n = n / 2
  goto Next
Odd:
  t = n * 3
  n = t + 1
  if n <= top goto Next
  top = n
Next:
  steps = steps + 1
  goto Loop
Exit:
  return steps, top
