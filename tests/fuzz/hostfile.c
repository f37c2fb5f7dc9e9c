/* Host files: a refusal names its place, and a host that loads has a tree that can be read. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct rdmasim_host *host = rdmasim_host_new(RDMASIM_MANUAL_CLOCK);
	struct rdmasim_error err = { 0 };

	if (rdmasim_host_load_text(host, "host.yaml", (const char *)data, size, &err) < 0) {
		check_message(&err, "");
		REQUIRE(strstr(err.message, ".yaml:") && !host->devices.len);
	} else {
		REQUIRE(rdmasim_host_control(host, "advance 1s", NULL, NULL) == 0);
		read_tree(host);
	}
	rdmasim_host_free(host);
	return 0;
}
