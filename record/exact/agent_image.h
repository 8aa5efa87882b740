/* The agent, which calrec carries so that it stays one file. */
#pragma once

extern const char agent_image[], agent_image_end[];
