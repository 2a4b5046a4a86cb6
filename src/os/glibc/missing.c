/* The functions that today's headers name and the oldest glibc lacks. These definitions are hidden,
 * and only in the binaries that must run there; see cmake/glibc.cmake. The headers that declare
 * them are left out, since those would export them and rename the calls below. */
#include <fcntl.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/syscall.h>

/* Defines the symbol `name` as a function that returns `call`. */
#define DEFINE(type, name, parameters, call)                                                       \
    type own_##name parameters __asm__(#name);                                                     \
    type own_##name parameters {                                                                   \
        return call;                                                                               \
    }

/* Before 2.33 each program had its own stat, which told glibc the layout of the structure. */
#define STAT_LAYOUT 1

int __fxstat(int layout, int fd, void *status);
int __fxstatat(int layout, int folder, const char *path, void *status, int flags);

DEFINE(int, fstat, (int fd, void *status), __fxstat(STAT_LAYOUT, fd, status))
DEFINE(int, fstatat, (int folder, const char *path, void *status, int flags),
       __fxstatat(STAT_LAYOUT, folder, path, status, flags))
DEFINE(int, stat, (const char *path, void *status), own_fstatat(AT_FDCWD, path, status, 0))
DEFINE(int, lstat, (const char *path, void *status),
       own_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW))

/* Since 2.38 the parsers of numbers have second names, which differ in reading "0b1" as binary. */
long strtol(const char *text, char **end, int base);
unsigned long strtoul(const char *text, char **end, int base);
int __isoc99_vsscanf(const char *text, const char *format, va_list results);
int __isoc23_sscanf(const char *text, const char *format, ...);

DEFINE(long, __isoc23_strtol, (const char *text, char **end, int base), strtol(text, end, base))
DEFINE(long, __isoc23_strtoll, (const char *text, char **end, int base), strtol(text, end, base))
DEFINE(unsigned long, __isoc23_strtoul, (const char *text, char **end, int base),
       strtoul(text, end, base))
DEFINE(unsigned long, __isoc23_strtoull, (const char *text, char **end, int base),
       strtoul(text, end, base))

int __isoc23_sscanf(const char *text, const char *format, ...) {
    va_list results;
    va_start(results, format);
    int count = __isoc99_vsscanf(text, format, results);
    va_end(results);
    return count;
}

/* System calls that glibc came to wrap later. An old kernel answers ENOSYS. */
long syscall(long number, ...);

DEFINE(long, getrandom, (void *bytes, size_t size, unsigned flags),
       syscall(SYS_getrandom, bytes, size, flags))
DEFINE(int, memfd_create, (const char *name, unsigned flags),
       (int)syscall(SYS_memfd_create, name, flags))
DEFINE(int, renameat2,
       (int from_folder, const char *from, int to_folder, const char *to, unsigned flags),
       (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags))
