#include "record/exact/agent_image.h"

__asm__(".pushsection .rodata\n"
        ".globl agent_image, agent_image_end\n"
        "agent_image: .incbin \"" AGENT_FILE "\"\n"
        "agent_image_end:\n"
        ".popsection");
