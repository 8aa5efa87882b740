/* Names without the parts that change from build to build. The caller frees each result. */
#pragma once

/* Without the compiler's suffixes, a symbol version or Rust's hash: "f.isra.0.cold" is "f". */
char *stable_function_name(const char *name);
/* A file's base name without versions and hashes: "libz.so.1.2.13" is "libz.so". */
char *stable_module_name(const char *name);
/* A pool's threads share their work by chance, so "worker-12" is "worker-#". */
char *stable_thread_name(const char *name);
/* Without addresses and ids that stand alone: "thread 4711" is "thread #", and "table2" stays. */
char *stable_object_name(const char *name);
