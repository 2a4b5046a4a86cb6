/* The tables in which HotSpot describes its own structures for debuggers. Ordinary threads, after
 * vmstructs_open. Look-ups are linear, so do them once. */
#pragma once

#include "os/symbols.h"

#define VMSTRUCTS_ABSENT (-1)

/* `jvm_address` is any address in the JVM's library. False when it has no such tables; every
 * look-up then finds nothing. */
bool vmstructs_open(const void *jvm_address);

/* A function that the JVM's library exports; NULL when absent. */
void *vmstructs_function(const char *name);

int32_t vmstructs_offset(const char *type, const char *field);
int32_t vmstructs_size(const char *type);
/* These two return 0 when absent. */
uintptr_t vmstructs_static(const char *type, const char *field);
uintptr_t vmstructs_flag(const char *name);

/* Whether -XX:+name is in effect. */
bool vmstructs_flag_is_on(const char *name);

/* Does nothing if the user has set the flag either way. */
void vmstructs_turn_on_flag(const char *name);

/* The address of a variable that only the JVM's symbol table names; 0 when that is stripped. */
uintptr_t vmstructs_private_symbol(struct symbols *symbols, const char *system_name);

/* Some address in libjvm; 0 when its tables were not found. */
uintptr_t vmstructs_address_in_jvm(void);
