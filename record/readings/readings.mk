# The names of system calls come from the kernel's headers for the machine that is built for.
GENERATED += $(BUILD)/generated/syscall_list.h

$(BUILD)/generated/syscall_list.h:
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -E -dM -include asm/unistd.h -x c /dev/null -o $@.macros
	sed -n -e '/__NR_syscalls\|__NR_arch_specific/d' \
	    -e 's/^#define __NR_\([a-z0-9_]*\) .*/SYSCALL(\1)/p' $@.macros >$@
