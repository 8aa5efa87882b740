# Capstone decodes x86-64 code that has no unwind rules.
CALREC_LIBS += -lcapstone
