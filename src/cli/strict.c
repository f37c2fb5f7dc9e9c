/* `run --strict`. control/missed.c decides which faults count. */
#include "cli/strict.h"

#include <stdio.h>

#include "cli/cli.h"
#include "control/missed.h"
#include "session/client.h"
#include "session/host.h"

int strict_join(struct strict *strict, const char *address, struct rdmasim_error *err)
{
	strict->address = address;
	return client_begin_hits(address, &strict->since, err);
}

void strict_check(struct strict *strict, struct rdmasim_host *host)
{
	if (!host)
		strict->code = client_list_missed(strict->address, strict->since, &strict->missed,
						  &strict->err);
	else if (missed_list(host_control(host), SINCE_LOAD, true, &strict->missed) < 0)
		strict->code = error_no_memory(&strict->err);
}

int strict_conclude(struct strict *strict, bool has_plain_files)
{
	AUTO(text_free) struct text missed = strict->missed;

	strict->missed = (struct text){ 0 };
	if (strict->code < 0) {
		error_prepend(&strict->err, "--strict cannot learn which faults were hit");
		return cli_complain(&strict->err, EXIT_OWN_FAILURE);
	}
	if (!missed.len)
		return 0;
	fprintf(stderr, "rdmasim: --strict: the command succeeded, but never hit these faults:\n");
	for (const char *line = missed.data; *line;) {
		const char *end = strchrnul(line, '\n');

		fprintf(stderr, "  %.*s\n", (int)(end - line), line);
		line = *end ? end + 1 : end;
	}
	if (has_plain_files)
		fprintf(stderr,
			"With --plain, rdmasim does not see which files are read, so no read "
			"counts as a hit.\n");
	else
		fprintf(stderr, "`rdmasim ctl accesses --all` shows what a command has used.\n");
	return EXIT_OWN_FAILURE;
}
