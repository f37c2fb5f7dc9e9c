/*
 * Keeps out of the static program those parts of its libraries that would need shared libraries.
 * The linker takes an object from an archive only for a function that is still undefined, so each
 * definition here keeps one part out.
 */
#include <errno.h>
#include <iconv.h>
#include <pcap/pcap.h>
#include <stdint.h>
#include <stdlib.h>

void sappend(void *statements, void *more);
pcap_t *dbus_create(const char *device, char *message, int *is_ours);
int dbus_findalldevs(void *devices, char *message);
void cuse_lowlevel_init(void *request, uint64_t node, const void *argument);
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's --wrap chooses the name */
iconv_t __wrap_iconv_open(const char *to, const char *from);

/* libpcap has these two in its compiler of filters, which looks up host names through NSS. */
void pcap_freecode(struct bpf_program *program)
{
	free(program->bf_insns);
	*program = (struct bpf_program){ 0 };
}

void sappend(void *statements, void *more)
{
	abort(); /* Only the optimizer of a compiled filter calls this. */
}

/* libpcap's live capture from D-Bus needs libsystemd. rdmasim reads only files. */
pcap_t *dbus_create(const char *device, char *message, int *is_ours)
{
	*is_ours = 0;
	return NULL;
}

int dbus_findalldevs(void *devices, char *message)
{
	return 0;
}

/* libfuse's character devices need its high-level library, which loads modules. */
void cuse_lowlevel_init(void *request, uint64_t node, const void *argument)
{
	abort(); /* Only a session of CUSE calls this. */
}

/*
 * glibc would load its converters from the image. Without them, libarchive still reads every name
 * that is ASCII, as the names in sysfs are.
 */
iconv_t __wrap_iconv_open(const char *to, const char *from)
{
	errno = EINVAL;
	return (iconv_t)-1; /* NOLINT(performance-no-int-to-ptr) */
}
