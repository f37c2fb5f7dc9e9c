/*
 * The functions of glibc that Debian's static libraries call, on top of musl. Most are those of
 * _FORTIFY_SOURCE, here without their checks. rdmasim's own files cannot come to need them, since
 * musl's headers declare none of them.
 */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/types.h>

/* Yields @call, in which `args` stands for the arguments after `format`. */
#define WITH_ARGS(call)                 \
	({                              \
		va_list args;           \
		int result;             \
		va_start(args, format); \
		result = (call);        \
		va_end(args);           \
		result;                 \
	})

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are glibc's */
int __asprintf_chk(char **text, int flag, const char *format, ...)
{
	return WITH_ARGS(vasprintf(text, format, args));
}

int __fprintf_chk(FILE *file, int flag, const char *format, ...)
{
	return WITH_ARGS(vfprintf(file, format, args));
}

int __printf_chk(int flag, const char *format, ...)
{
	return WITH_ARGS(vprintf(format, args));
}

int __snprintf_chk(char *text, size_t size, int flag, size_t room, const char *format, ...)
{
	return WITH_ARGS(vsnprintf(text, size, format, args));
}

int __sprintf_chk(char *text, int flag, size_t room, const char *format, ...)
{
	return WITH_ARGS(vsprintf(text, format, args));
}

int __vfprintf_chk(FILE *file, int flag, const char *format, va_list args)
{
	return vfprintf(file, format, args);
}

int __vsnprintf_chk(char *text, size_t size, int flag, size_t room, const char *format,
		    va_list args)
{
	return vsnprintf(text, size, format, args);
}

size_t __fread_chk(void *buffer, size_t room, size_t size, size_t count, FILE *file)
{
	return fread(buffer, size, count, file);
}

void __longjmp_chk(jmp_buf place, int value)
{
	longjmp(place, value);
}

void *__memcpy_chk(void *to, const void *from, size_t len, size_t room)
{
	return memcpy(to, from, len);
}

char *__realpath_chk(const char *path, char *resolved, size_t room)
{
	return realpath(path, resolved);
}

char *__strcat_chk(char *to, const char *from, size_t room)
{
	memcpy(to + strlen(to), from, strlen(from) + 1);
	return to;
}
/* NOLINTEND(bugprone-reserved-identifier) */

int fcntl64(int fd, int command, ...)
{
	va_list args;
	long argument;

	va_start(args, command);
	argument = va_arg(args, long);
	va_end(args);
	return fcntl(fd, command, argument);
}

dev_t gnu_dev_makedev(unsigned int major, unsigned int minor)
{
	return makedev(major, minor);
}
