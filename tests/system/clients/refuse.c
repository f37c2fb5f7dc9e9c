/* refuse CALL=ERRNO... -- COMMAND...: runs a command under a filter that refuses system calls. */
#include <err.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int at = 1;

	for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
		char *code = argv[at], *name = strsep(&code, "=");

		if (!code ||
		    seccomp_rule_add(filter, SCMP_ACT_ERRNO(strtol(code, NULL, 10)),
				     seccomp_syscall_resolve_name(name), 0) < 0)
			errx(2, "cannot refuse %s", name);
	}
	if (at + 1 >= argc || seccomp_load(filter) < 0)
		errx(2, "cannot load the filter");
	execvp(argv[at + 1], argv + at + 1);
	err(2, "%s", argv[at + 1]);
}
