# The agent runs inside other programs, without a C library, so the user's CFLAGS and LDFLAGS
# (sanitizers, -static) are not for it. calrec carries the result as data.

AGENT := $(BUILD)/agent/calrec-agent.so
AGENT_SOURCES := $(wildcard record/exact/agent/*.c record/exact/agent/cpu/*.S)
SEPARATE_SOURCES += $(AGENT_SOURCES)

AGENT_IS_ARM = $(findstring aarch64,$(shell $(CC) -dumpmachine))
AGENT_LOADER = $(if $(AGENT_IS_ARM),ld-linux-aarch64.so.1,ld-linux-x86-64.so.2)
AGENT_FLAGS = -O2 -fPIC -ffreestanding -fvisibility=hidden -mgeneral-regs-only -U_FORTIFY_SOURCE \
              -fno-stack-protector -fasynchronous-unwind-tables \
              $(if $(AGENT_IS_ARM),-mno-outline-atomics,-fcf-protection=none)

# The empty library stands for the loader, whose symbols the agent then asks for without a version:
# it must load under any glibc.
$(AGENT): $(AGENT_SOURCES) $(wildcard record/exact/agent/*.h) record/exact/protocol.h \
          record/exact/channel.h record/exact/agent/exports.map | check-compiler
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -Wl,-soname,$(AGENT_LOADER) -o $(@D)/loader.so -x c /dev/null
	$(CC) $(PROJECT_CFLAGS) $(AGENT_FLAGS) -shared -nostdlib -s -o $@ $(AGENT_SOURCES) \
	    -Wl,--version-script=record/exact/agent/exports.map,-z,now,-z,defs,--no-as-needed \
	    $(@D)/loader.so -lgcc

$(BUILD)/obj/record/exact/service/service.o $(BUILD)/lint/record/exact/service/service.c.ok: $(AGENT)
