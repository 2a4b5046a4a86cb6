/* The threads of this process, as /proc lists them. Ordinary threads. */
#pragma once

#include <sys/types.h>

#include "base/compiler.h"

#define TASK_NAME_BYTES 16

/* One system call, however many there are. -1 without /proc. */
int tasks_count(void);

void tasks_visit(void (*visit)(pid_t tid));

/* Leaves `name` as it is when the thread has gone. */
void task_read_name(pid_t tid, char name[TASK_NAME_BYTES]);
