"""The notes that say what a log lacks. They are saved with a step, and the checks look for them there."""

CUT_SHORT = "This dump is cut short or mixed with other output, so some of its code may be missing."
NOT_CLOSED = "This dump has no closing line, or is mixed with other output, so code may be missing."
SPARSE = "The log dumps only some passes, so these changes may include those of passes that it does not show."
UNNAMED_PASSES = "The log does not name the passes that made these changes."
#: These begin a note, and the particulars follow.
LOST_DUMP = "A dump for "
FAILED_AT_THE_END = "This function went through all passes, but the compiler failed."
FAILED_ELSEWHERE = "The compiler failed later"
