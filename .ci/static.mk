# `make static` builds build/static/calrec: one file, for a machine with nothing installed.

# These sources load a library on demand, unless STATIC_BUILD is defined.
LOADING_SOURCES := common/catalogue/events/libpfm.c
STATIC_LIBS      = -lpfm -lbz2
BUILD_PACKAGES  += libbz2-dev

STATIC_OBJECTS := $(LOADING_SOURCES:%.c=$(BUILD)/static/%.o) \
    $(filter-out $(call objects_of,$(LOADING_SOURCES)),$(CALREC_OBJECTS) $(SHARED_OBJECTS))

.PHONY: static
static: $(BUILD)/static/calrec

$(BUILD)/static/calrec: $(STATIC_OBJECTS)
	$(CC) $(CFLAGS) -static -s -Wl,--gc-sections $(LDFLAGS) -o $@ $^ $(CALREC_LIBS) $(SHARED_LIBS) \
	    $(STATIC_LIBS)

# The usual object stands for the source and its headers.
$(BUILD)/static/%.o: $(BUILD)/obj/%.o
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) -DSTATIC_BUILD $(CPPFLAGS) $(CFLAGS) -c -o $@ $*.c

# Sanitizers need the dynamic loader.
ifeq ($(findstring -fsanitize,$(CFLAGS))$(filter-out static%,$(ONLY)),)
run-tests: static
endif
