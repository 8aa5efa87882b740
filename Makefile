# `make` builds both tools and installs nothing. A folder with rules of its own keeps them in a
# .mk file, which adds to the variables below.

VERSION := 0.1.0
BUILD   ?= build
CFLAGS  ?= -O2 -g
PKG_CONFIG ?= pkg-config

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
            -Wundef -Wpointer-arith -Wwrite-strings -Wno-missing-field-initializers
# STRICT=1 is the type check of CI. A user's newer compiler must not fail on a new warning.
PROJECT_CFLAGS = -std=gnu23 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -I. -I$(BUILD)/generated \
                 $(WARNINGS) $(if $(STRICT),-Werror) $(LIBRARY_CFLAGS)
PROJECT_LDFLAGS = -Wl,--as-needed,--build-id

SHARED_LIBS = -lpfm -lzstd -ldw -lelf -llzma -lz -lm -pthread
CALREC_LIBS =
CALREP_LIBS = -liberty -ljansson

# Debian keeps the tools of this version, under their plain names, in a folder of their own.
LLVM := 22
export PATH := /usr/lib/llvm-$(LLVM)/bin:$(PATH)

BUILD_PACKAGES = make pkg-config libc6-dev libpfm4-dev libzstd-dev libdw-dev libelf-dev \
                 liblzma-dev zlib1g-dev libiberty-dev libcapstone-dev libjansson-dev
TEST_PACKAGES  = libcriterion-dev clang-$(LLVM) lld-$(LLVM) llvm-$(LLVM) mold gdb binutils elfutils \
                 linux-perf strace sqlite3 xz-utils zstd python3 util-linux bsdutils procps
LINT_PACKAGES  = clang-format-$(LLVM) clang-tidy-$(LLVM) shellcheck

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

.PHONY: check-compiler
check-compiler:
	@printf '#if __GNUC__ < 16 && __clang_major__ < $(LLVM)\n#error\n#endif\n' | \
	    $(CC) -E -x c - >/dev/null 2>&1 || { echo >&2 '$(CC) is not GCC 16, Clang $(LLVM) or later;' \
	    'install one and name it, as in `make CC=gcc-16` or `make CC=clang-$(LLVM)`'; exit 1; }

$(GENERATED): | check-compiler

$(BUILD)/calrec: $(CALREC_OBJECTS) $(SHARED_OBJECTS)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(CALREC_LIBS) $(SHARED_LIBS)

$(BUILD)/calrep: $(CALREP_OBJECTS) $(SHARED_OBJECTS)
	$(CC) $(CFLAGS) $(PROJECT_LDFLAGS) $(LDFLAGS) -o $@ $^ $(CALREP_LIBS) $(SHARED_LIBS)

$(BUILD)/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) --embed-dir=$(BUILD) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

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
