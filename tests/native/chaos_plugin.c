/* A library that is unloaded soon after a sample has found a thread in it. */
#define SPIN_STEPS 300000

__attribute__((visibility("default"))) void plugin_work(void) {
    for (volatile int i = 0; i < SPIN_STEPS; i++)
        continue;
}
