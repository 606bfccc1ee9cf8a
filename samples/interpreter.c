// A switch in a loop. The targets lower it differently, and then copy, merge and reorder its blocks.
int interpret(const unsigned char *code, int value) {
  for (;;) {
    switch (*code++) {
    case 0: return value;
    case 1: value += 1; break;
    case 2: value *= 3; break;
    case 3: value = -value; break;
    case 4: value >>= 1; break;
    default: __builtin_unreachable();
    }
  }
}
