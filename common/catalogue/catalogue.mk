# libpfm4 is loaded on first use. A static build defines STATIC_BUILD and links it.
SHARED_LIBS := $(filter-out -lpfm,$(SHARED_LIBS)) -ldl
