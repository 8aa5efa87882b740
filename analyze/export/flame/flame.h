/*
 * Draws a flame graph as one SVG file, roots at the top. It fills the window's width; with scripts
 * on, a click zooms and "/" searches. The caller decides each box's size, colour and words.
 */
#pragma once

#include "common/containers/array.h"
#include "common/containers/string_pool.h"

struct flame_box {
    uint32_t depth; /* 0 for the one box that spans the graph */
    double size;
    uint32_t colour;    /* 0xRRGGBB; black text must be readable on it */
    const char *name;   /* any bytes */
    const char *detail; /* follows the name in the tooltip */
    double start;       /* set by flame_add */
};

/* Set the titles in an otherwise zeroed one. */
struct flame {
    const char *title, *subtitle;
    ARRAY(struct flame_box) boxes;
    ARRAY(double) next_start; /* by depth */
    struct string_pool texts;
};

/* Once box 0 is there: whether a box of this size would show. Leave out the others' callees too. */
bool flame_is_visible(const struct flame *flame, double size);
/* Depth first: a box, then its callees from left to right. The texts are copied. */
void flame_add(struct flame *flame, struct flame_box box);
void flame_write(const struct flame *flame, FILE *out);
void flame_deinit(struct flame *flame);
