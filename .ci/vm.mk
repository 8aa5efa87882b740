# `make aarch64` cross-builds both tools into build/aarch64. `make test-vm` runs the tests of the
# suites named vm*, which boot those tools in an emulated machine (tests/support/vm.h).

ARM64_CACHE ?= $(BUILD)/arm64-packages
CROSS_CC    ?= clang --target=aarch64-linux-gnu --gcc-toolchain=/usr

AARCH64_BUILD := $(BUILD)/aarch64
SYSROOT       := $(abspath $(ARM64_CACHE))/root
# Debian's cross GCC is too old for the tools. It gives them libgcc, and builds the tests' programs.
CROSS_PACKAGES = clang-$(LLVM) gcc-aarch64-linux-gnu libc6-dev-arm64-cross
VM_PACKAGES   += qemu-system-arm cpio g++-aarch64-linux-gnu
# VM_PROGRAMS: what the machine has in /bin, by its path in the build folder.
VM_PROGRAMS   += calrec calrep

.PHONY: aarch64 test-vm

cross_make = $(PARALLEL_MAKE) -s BUILD=$(AARCH64_BUILD) CC='$(CROSS_CC) --sysroot=$(SYSROOT)' \
    PKG_CONFIG='env PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
        PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig pkg-config'

aarch64:
	$(call install_packages,$(BUILD_PACKAGES) $(CROSS_PACKAGES))
	@tests/vm/fetch-sysroot.sh $(ARM64_CACHE) $(sort $(filter %-dev,$(BUILD_PACKAGES))) \
	    libstdc++6 busybox-static
	+@$(cross_make) $(addprefix $(AARCH64_BUILD)/,$(VM_PROGRAMS))

test-vm: aarch64
	$(call install_packages,$(TEST_PACKAGES) $(VM_PACKAGES))
	@tests/vm/make-initramfs.sh $(AARCH64_BUILD)/initramfs $(SYSROOT) \
	    $(addprefix $(AARCH64_BUILD)/,$(VM_PROGRAMS))
	+@VM_KERNEL=$(abspath $(ARM64_CACHE))/kernel VM_INITRAMFS=$(abspath $(AARCH64_BUILD))/initramfs \
	    $(PARALLEL_MAKE) -s run-tests ONLY='$(or $(ONLY),vm*/*)'
