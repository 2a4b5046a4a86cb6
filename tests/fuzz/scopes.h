/* The parts of fuzz_scopes.c. Each sets the fields of jvm/layout.h that it needs. */
#pragma once

#include "fuzz.h"

void run_compiled_scopes(struct input *input);
void run_line_table(struct input *input);

void run_names(struct input *input);
void run_instructions(struct input *input);
void run_perf_data(struct input *input);

void run_labelled_scopes(struct input *input);
