/* For libraries that cost too much to load on every start, or that a machine may lack. */
#pragma once

#include <dlfcn.h>

/* A function of a library from dlopen, with the type that its header declares. */
#define LOADED(library, function) ((typeof(function) *)dlsym(library, #function))
