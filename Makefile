# `make` builds both tools and installs nothing. A folder with rules of its own keeps them in a
# .mk file, which adds to the variables below.

VERSION := 0.1.0
BUILD   ?= build
CFLAGS  ?= -O2 -g
PKG_CONFIG ?= pkg-config

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
            -Wundef -Wpointer-arith -Wwrite-strings -Wno-missing-field-initializers
# STRICT=1 is the type check of CI. A user's newer compiler must not fail on a new warning.
PROJECT_CFLAGS = -std=gnu17 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -I. -I$(BUILD)/generated \
                 $(WARNINGS) $(if $(STRICT),-Werror) $(LIBRARY_CFLAGS)
PROJECT_LDFLAGS = -Wl,--as-needed

SHARED_LIBS = -lpfm -lzstd -ldw -lelf -llzma -lz -lm -pthread
CALREC_LIBS =
CALREP_LIBS = -liberty -ljansson

BUILD_PACKAGES = gcc make pkg-config libc6-dev libpfm4-dev libzstd-dev libdw-dev libelf-dev \
                 liblzma-dev zlib1g-dev libiberty-dev libcapstone-dev libjansson-dev
TEST_PACKAGES  = libcriterion-dev g++ clang lld mold llvm gdb binutils elfutils linux-perf strace \
                 sqlite3 xz-utils zstd python3 util-linux bsdutils procps
LINT_PACKAGES  = clang-format clang-tidy shellcheck

files_in = $(sort $(shell find $(1) -name '$(2)'))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(SEPARATE_SOURCES),$(1)))

.PHONY: all demo lint format clean
all: $(BUILD)/calrec $(BUILD)/calrep

# SEPARATE_SOURCES: C files that a .mk file builds by a rule of its own.
# GENERATED: files that must exist before anything is compiled.
include $(call files_in,common format record analyze,*.mk)

SHARED_OBJECTS += $(call objects_of,$(call files_in,common format,*.c))
CALREC_OBJECTS += $(call objects_of,$(call files_in,record,*.c))
CALREP_OBJECTS += $(call objects_of,$(call files_in,analyze,*.c))

$(BUILD)/calrec: $(CALREC_OBJECTS) $(SHARED_OBJECTS)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(CALREC_LIBS) $(SHARED_LIBS)

$(BUILD)/calrep: $(CALREP_OBJECTS) $(SHARED_OBJECTS)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(CALREP_LIBS) $(SHARED_LIBS)

$(BUILD)/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/samples/%: samples/%.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -pthread -o $@ $<

# Goals that install packages build in a second make, which sees what was installed.
install_packages = @.ci/install-packages $(sort $(1))
PARALLEL_MAKE = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))

demo:
	$(call install_packages,$(BUILD_PACKAGES))
	+@$(PARALLEL_MAKE) -s all $(BUILD)/samples/shares
	$(BUILD)/calrec -o $(BUILD)/demo.clt $(BUILD)/samples/shares
	$(BUILD)/calrep fprof $(BUILD)/demo.clt

include $(call files_in,tests .ci,*.mk)

clean:
	rm -rf $(BUILD)

-include $(if $(wildcard $(BUILD)/obj),$(call files_in,$(BUILD)/obj,*.d))
