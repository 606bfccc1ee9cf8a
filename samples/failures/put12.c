// Stores the low 12 bits of v as two bytes, so the second is at most 0x0f. For AArch64, llc 16 stores all 16 bits.
void put12(unsigned char *out, unsigned short v) {
  unsigned _BitInt(12) n = v;
  out[0] = v;
  out[1] = n >> 8;
}
