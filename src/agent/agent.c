/* The JVM's way in when it is given the agent, at launch or later. */
#include <fnmatch.h>
#include <string.h>

#include "agent/complaints.h"
#include "agent/recording.h"
#include "agent/runtime.h"
#include "agent/server.h"
#include "control/owner.h"
#include "control/protocol.h"
#include "sample/alloc.h"

static struct recording *launch_recording;
static _Atomic bool is_launching;

static void start_at_launch(JNIEnv *jni) {
    struct error error;
    if (!recording_start(launch_recording, jni, true, &error)) {
        error_prefix(&error, "not recording");
        complain(error.message);
    }
    server_open_or_complain();
    is_launching = false;
}

static bool is_wanted_here(JavaVM *vm, const struct options *options) {
    struct error error;
    if (!owner_is_present(options))
        return false;
    if (!runtime_load(vm, &error)) {
        error_prefix(&error, "not recording");
        complain(error.message);
        return false;
    }
    return !options->main_pattern || fnmatch(options->main_pattern, runtime.jvm.main, 0) == 0;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *text, void *reserved) {
    jint (*first)(JavaVM *, char *, void *) = runtime_find_first_copy("Agent_OnLoad");
    if (first)
        return first(vm, text, reserved);
    if (recording_is_disabled())
        return JNI_OK;
    if (launch_recording) {
        complain("the agent is already loaded, so these later options are ignored");
        return JNI_OK;
    }
    struct options options;
    struct error error;
    options_init(&options);
    bool is_valid = options_parse(&options, text, &error);
    bool goes_on = options.onerror == ONERROR_CONTINUE;
    if (!is_valid)
        complain(error.message);
    if (!is_valid && error_is_out_of_memory(&error)) {
        options_deinit(&options);
        return JNI_OK;
    }
    if (!is_valid && !goes_on)
        return JNI_ERR;
    struct recording *recording = recording_create(&options, FILES_OR_DEFAULT, &error);
    if (!recording) {
        complain(error.message);
        return goes_on || error_is_out_of_memory(&error) ? JNI_OK : JNI_ERR;
    }
    if (!is_wanted_here(vm, &recording->options)) {
        recording_destroy(recording);
        return JNI_OK;
    }
    launch_recording = recording;
    is_launching = true;
    if (recording->options.alloc != ALLOC_OFF)
        alloc_reserve_sampler(runtime.jvmti);
    runtime_init_at_launch(start_at_launch);
    return JNI_OK;
}

static bool start_now(JavaVM *vm, const char *text, struct error *error) {
    struct recording *recording = recording_parse(text, FILES_OR_DEFAULT, error);
    if (!recording && text && !strchr(text, '='))
        return error_prefix(error, "jcmd drops all from the first '=' unless the options are "
                                   "quoted twice, as in '\"alloc=64k\"'");
    if (!recording)
        return false;
    JNIEnv *jni;
    (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_8);
    if (runtime_init_now(vm, error))
        return recording_start(recording, jni, false, error);
    recording_destroy(recording);
    return false;
}

static bool is_live(void) {
    jvmtiPhase phase = JVMTI_PHASE_DEAD;
    (*runtime.jvmti)->GetPhase(runtime.jvmti, &phase);
    return phase == JVMTI_PHASE_LIVE && !is_launching;
}

static enum attach_result attach(JavaVM *vm, const char *text, bool only_listens,
                                 struct error *error) {
    if (recording_is_disabled()) {
        error_set(error, "JTALLY_DISABLE is set");
        return ATTACH_DISABLED;
    }
    if (!runtime_load(vm, error))
        return ATTACH_TOO_OLD;
    if (!is_live()) {
        error_set(error, "the JVM is still starting");
        return ATTACH_TOO_EARLY;
    }
    if (only_listens)
        return server_open(error) ? ATTACH_DONE : ATTACH_FAILED;
    if (!start_now(vm, text, error))
        return ATTACH_FAILED;
    server_open_or_complain();
    return ATTACH_DONE;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *text, void *reserved) {
    jint (*first)(JavaVM *, char *, void *) = runtime_find_first_copy("Agent_OnAttach");
    if (first)
        return first(vm, text, reserved);
    bool only_listens = text && strcmp(text, ATTACH_TO_LISTEN) == 0;
    struct error error;
    enum attach_result result = attach(vm, text, only_listens, &error);
    /* The command line explains the other results to its user. */
    if (only_listens ? result == ATTACH_FAILED : result != ATTACH_DONE) {
        error_prefix(&error, "nothing was started");
        complaints_print(error.message);
    }
    return result;
}
