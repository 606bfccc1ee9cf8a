// Two values change places on every turn of the loop. The PHIs become copies, and coalescing cannot remove them all.
unsigned fibonacci(unsigned n) {
  unsigned previous = 0, current = 1;
  while (n--) {
    unsigned next = previous + current;
    previous = current;
    current = next;
  }
  return previous;
}
